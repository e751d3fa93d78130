# Written by eggprobe. It starts the firmware that active.json names; renaming that file is what switches versions.
import json
import sys

import micropython


def main() -> None:
    micropython.kbd_intr(-1)
    path = sys.path[:]
    try:
        with open("active.json") as file:
            manifest = json.load(file)
        # Every `import time` looks for a file of that name all along the path, which would double the time to start.
        sys.path[:] = [manifest["firmware"]]
        __import__("eggprobe_device")
        sys.path[:] = [".frozen"]
        from eggprobe_device import firmware

        firmware.run(manifest)
    finally:
        sys.path[:] = path
        micropython.kbd_intr(3)


main()
