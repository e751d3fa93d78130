"""Weighted sums of up to eight inputs, such as a whitening, in half the time that `affine` takes."""

from eggprobe_device.kernels import micropython, ptr32


@micropython.viper
def mix(table: ptr32, work: ptr32):
    """Sum 30-bit inputs times 28-bit weights, small enough for one word to hold the sum. Decline one out of range.

    Table: first output, its end, the first of eight inputs; then for each output its bias + 2**30 - 1, its shift left,
    and eight weights + 2**27.
    """
    # Viper reaches a local in a fifth of the time of a slot, hence the unrolling.
    at = table[2]
    top0 = work[at] >> 15
    top1 = work[at + 1] >> 15
    top2 = work[at + 2] >> 15
    top3 = work[at + 3] >> 15
    top4 = work[at + 4] >> 15
    top5 = work[at + 5] >> 15
    top6 = work[at + 6] >> 15
    top7 = work[at + 7] >> 15
    low0 = work[at] & 32767
    low1 = work[at + 1] & 32767
    low2 = work[at + 2] & 32767
    low3 = work[at + 3] & 32767
    low4 = work[at + 4] & 32767
    low5 = work[at + 5] & 32767
    low6 = work[at + 6] & 32767
    low7 = work[at + 7] & 32767
    at = 3
    out = table[0]
    while out - table[1]:
        w0 = (table[at + 2] >> 13) - 16384
        w1 = (table[at + 3] >> 13) - 16384
        w2 = (table[at + 4] >> 13) - 16384
        w3 = (table[at + 5] >> 13) - 16384
        w4 = (table[at + 6] >> 13) - 16384
        w5 = (table[at + 7] >> 13) - 16384
        w6 = (table[at + 8] >> 13) - 16384
        w7 = (table[at + 9] >> 13) - 16384
        x = (table[at + 2] & 8191) * top0 + (table[at + 3] & 8191) * top1 + (table[at + 4] & 8191) * top2
        x = (table[at + 5] & 8191) * top3 + (table[at + 6] & 8191) * top4 + (table[at + 7] & 8191) * top5 + x
        x = (table[at + 8] & 8191) * top6 + (table[at + 9] & 8191) * top7 + x >> 13
        x = (w0 * low0 + w1 * low1 + w2 * low2 + w3 * low3 + w4 * low4 + w5 * low5 + w6 * low6 + w7 * low7 >> 15) + x
        x = w0 * top0 + w1 * top1 + w2 * top2 + w3 * top3 + w4 * top4 + w5 * top5 + w6 * top6 + w7 * top7 + x
        x = table[at] - 0x3FFFFFFF + x
        left = table[at + 1]
        if x >> 30 - left:
            work[0] = 2
            work[out] = 0 if x >> 31 else 0x3FFFFFFF
        else:
            work[out] = x << left
        at += 10
        out += 1
