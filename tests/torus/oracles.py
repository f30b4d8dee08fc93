"""Slow, independent routes to the same numbers."""

import mpmath as mp


def log_c_by_residues(u, rho, q):
    """The residue sum in 1,200 digits, with the poles parted by 1e-30."""
    with mp.workdps(1200):
        a = [
            mp.mpf(float(r)) * mp.expj(float(s * v)) + mp.mpf(10) ** -30 * (k + 1)
            for k, (v, r, s) in enumerate(zip(u, rho, q))
        ]
        total = mp.fsum(
            mp.fprod(
                (1 - abs(ak) ** 2) * aj / ((aj - ak) * (1 - mp.conj(ak) * aj))
                for k, ak in enumerate(a)
                if k != j
            )
            for j, aj in enumerate(a)
        )
        return float(mp.log(total.real))


def log_c_by_bessel(u, rho, q):
    with mp.workdps(30):
        kappa = {
            r: mp.findroot(
                lambda k, r=r: mp.besseli(1, k) / mp.besseli(0, k) - r, r / (1 - r * r)
            )
            for r in set(map(float, rho))
        }
        length = abs(
            mp.fsum(kappa[r] * mp.expj(float(s * v)) for v, r, s in zip(u, rho, q))
        )
        below = mp.fprod(mp.besseli(0, kappa[r]) for r in rho)
        return float(mp.log(mp.besseli(0, length) / below))
