"""`trial pull` in a process of its own, which is killed or loses its cable at a random point."""

import subprocess
import sys
import time

from eggprobe import trials
from support.field import fill, on_trial

# With a commit after each block, so that short logs too are broken off between two.
PULL = "import sys; from eggprobe.trials import pulling; pulling.COMMIT_BLOCKS = 1; pulling.pull(*sys.argv[1:])"
WIRE_BYTES = 46  # for each egg


def broken_pulls(database, rounds, eggs_a_round, rng):
    """Returns how many pulls were broken, the number of eggs, and the eggs' numbers as read and as stored."""
    broken = 0
    with on_trial() as probe:
        rig = probe.rig
        for index in range(rounds):
            eggs = fill(probe, eggs_a_round)
            rig.received.clear()
            rig.resume()
            with subprocess.Popen([sys.executable, "-c", PULL, database, rig.port], stderr=subprocess.PIPE) as puller:
                break_at = rng.randrange(1, 2000 + WIRE_BYTES * eggs_a_round)
                while len(rig.received) < break_at and puller.poll() is None:
                    time.sleep(0.001)
                time.sleep(rng.uniform(0, 0.01))
                broken += puller.poll() is None
                if index % 3 == 1:  # the cable of a probe on its battery; the host carries on when it is back
                    rig.unplug()
                    time.sleep(0.1)
                    rig.plug()
                    assert puller.wait(120) == 0, puller.stderr.read()
                elif index % 3 == 2:  # the cable that powers it
                    rig.power_off()
                puller.kill()
            rig.power_on()
            rig.pause()
            rig.run(1)
        rig.resume()
        assert trials.pull(database, rig.port).freed
    scans = trials.read_records(database).scans
    return broken, eggs, [round(scan.readings[0] * 65_536) for scan in scans], [scan.egg for scan in scans]
