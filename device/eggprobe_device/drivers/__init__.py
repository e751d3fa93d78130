"""Drivers, each imported only when a description names it."""

# The description's `driver`, which is also a module of this package -> its class.
SERIAL_LASERS = {
    "cobolt": "Cobolt",
    "obis": "Obis",
    "oxxius": "Oxxius",
}
DRIVERS = {
    "ttl": "TtlLaser",
    "ads1115": "Ads1115",
    "ads8866": "Ads8866",
    "pm101": "Pm101",
    "ssd1306": "Ssd1306",
    "ds3231": "Ds3231",
}
DRIVERS.update(SERIAL_LASERS)
