"""Files as simulation programs write them, built from known torsions."""

import bz2

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from statnb.datasets import protease_file, protein_torsions
from statnb.torus import pair_angles, read_torsions, residue_angles

ANGLES = ["phi", "psi", "omega", "chi1", "chi2", "chi3", "chi4"]
SIDES = {
    "LYS": "CB CG CD CE NZ",
    "HIS": "CB CG ND1",
    "HID": "CB CG ND1",
    "CYS": "CB SG",
}
CAPS = {
    "ACE": {"C": "C", "CA": "CH3"},
    "NME": {"N": "N", "CA": "CH3"},
    "NH2": {"N": "N"},
}


def place(a, b, c, length, angle, torsion):
    angle, torsion = np.radians([angle, torsion])
    u = (c - b) / np.linalg.norm(c - b)
    n = np.cross(b - a, u) / np.linalg.norm(np.cross(b - a, u))
    across = np.cos(torsion) * np.cross(n, u) + np.sin(torsion) * n
    return c + length * (np.sin(angle) * across - np.cos(angle) * u)


def strand(names, move=lambda x: x, chain="A", occupancy=lambda atom: 1):
    """PDB lines with phi -120, psi 135 and chi -65, 170, 60, -175."""
    N, CA, lines = np.zeros(3), np.array([1.458, 0, 0]), []
    C = place(np.array([0, 1.0, 0]), N, CA, 1.525, 111, 0)
    for number, aa in enumerate(names, 1):
        path = [N, CA, place(C, N, CA, 1.53, 110, -122)]
        for chi in -65, 170, 60, -175:
            path.append(place(*path[-3:], 1.52, 113, chi))
        atoms = dict(zip(["C", "N", "CA", *SIDES.get(aa[:3], "").split()], [C, *path]))
        if aa in CAPS:
            atoms = {new: atoms[old] for old, new in CAPS[aa].items()}
        for atom, xyz in atoms.items():
            where = "".join(f"{v:8.3f}" for v in move(xyz))
            label = aa.ljust(5 - len(chain)) + chain
            lines.append(
                f"ATOM  {len(lines):5}  {atom:3} {label}{number:4}    {where}"
                f"{occupancy(atom):6.2f}  0.00"
            )
        after = place(N, CA, C, 1.33, 116, 135)
        N, CA = after, place(CA, C, after, 1.458, 122, 180)
        C = place(C, N, CA, 1.525, 111, -120)
    return lines


def cryst1(side, gamma=90):
    return f"CRYST1{side:9.3f}{side:9.3f}{side:9.3f}  90.00  90.00{gamma:7.2f} P 1           1"


@pytest.fixture
def read(tmp_path):
    def read(lines, name="a.pdb", encoding="utf-8", **options):
        data = "\n".join([*lines, ""]).encode(encoding)
        (tmp_path / name).write_bytes(bz2.compress(data) if "bz2" in name else data)
        return read_torsions(tmp_path / name, **options)

    return read


LYSINES = ["LYS"] * 14


@pytest.mark.parametrize("gamma", [90, 60])
def test_a_wrapped_frame_is_made_whole(read, gamma):
    cos, sin = np.cos(np.radians(gamma)), np.sin(np.radians(gamma))
    box = 30 * np.array([[1, 0, 0], [cos, sin, 0], [0, 0, 1]])
    lines = strand(LYSINES, lambda x: x @ np.linalg.inv(box) % 1 @ box)
    whole = read(strand(LYSINES))[ANGLES]
    found = read([cryst1(30, gamma), *lines])
    assert_allclose(found[ANGLES].abs(), whole.abs(), atol=0.3)
    assert found["link"][1:].all()


@pytest.mark.parametrize(
    "heads", [[""], [cryst1(0)], [cryst1(1)], [cryst1(30), cryst1(30.4)]]
)
def test_without_one_box_a_cut_torsion_is_missing(read, heads):
    frame, lines = strand(LYSINES, lambda x: x % 30), []
    for k, head in enumerate(heads, 1):
        lines += [head, f"MODEL     {k:4}", *frame, "ENDMDL"]
    found, whole = read(lines)[ANGLES], read(strand(LYSINES))[ANGLES]
    assert 0 < found.count().sum() < whole.count().sum()
    assert_allclose(found.abs(), whole.abs().where(found.notna()), atol=0.3)


@pytest.mark.parametrize("end", ["NME", "NH2"])
def test_caps_give_a_dipeptide_its_angles(read, end):
    table = read(strand(["ACE", "ALA", end]))
    assert table["aa"].tolist() == ["ALA"] and not table["link"][0]
    assert_allclose(table[["phi", "psi"]], [[-120, 135]], atol=0.3)


@pytest.mark.parametrize("chain", ["A", " "])
def test_four_letter_names_keep_one_chain(read, chain):
    long = ["NALA", "CYS2", "ALA", "LYSH", "HISE", "CGLY"]
    short = ["ALA", "CYS", "ALA", "LYS", "HIS", "GLY"]
    assert_frame_equal(
        read(strand(long, chain=chain)), read(strand(short, chain=chain))
    )


def test_a_chain_of_two_letters_is_not_a_long_name(read):
    assert read(strand(["HIS", "ALA"], chain="AA"))["chain"].tolist() == ["AA", "AA"]


def test_a_parent_finds_its_charge_states(read):
    table = read(strand(["ALA", "HIS", "HID", "HISE", "ALA"]))
    assert [len(residue_angles(table, aa)) for aa in ("HIS", "HID")] == [3, 1]
    assert len(pair_angles(table, "HIS", "HIS")) == 2


@pytest.mark.parametrize(
    "name", ["a.pqr", "a.PQR.bz2", "a.gro", "a.xtc", "a.dcd", "a.bcif"]
)
def test_other_formats_are_refused_by_name(read, name):
    with pytest.raises(
        ValueError, match="(?i)it is .*(pqr|gro|xtc|dcd|binarycif).*Convert"
    ):
        read(strand(LYSINES), name)


def test_encodings_compression_and_flags_change_nothing(read):
    lines, plain = strand(LYSINES), read(strand(LYSINES))
    assert_frame_equal(read(lines, encoding="utf-8-sig"), plain)
    assert_frame_equal(read(["REMARK Å", *lines], encoding="latin-1"), plain)
    assert_frame_equal(read(lines, "a.pdb.bz2"), plain)
    assert_frame_equal(
        read(strand(LYSINES, occupancy=lambda atom: atom == "CA")), plain
    )


@pytest.mark.parametrize("source", ["file", "data set", "stack"])
def test_a_filtered_polars_table_pairs_as_pandas_does(source):
    table = (
        protein_torsions() if source == "data set" else read_torsions(protease_file())
    )
    table = pd.concat([table] * (1 + (source == "stack")))
    expected = pair_angles(table[table["aa"] != "GLY"])
    polars = pl.from_pandas(table).filter(pl.col("aa") != "GLY")
    assert_frame_equal(pair_angles(polars), expected)
    reset = table[table["aa"] != "GLY"].reset_index(drop=True)
    assert_allclose(pair_angles(reset), expected)
    with pytest.raises(ValueError, match="with_row_index"):
        pair_angles(polars.drop("row"))
