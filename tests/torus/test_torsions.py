import gzip

import gemmi
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from statnb.datasets import protease_file, protein_torsions
from statnb.torus import (
    fold_chi,
    pair_angles,
    read_torsions,
    residue_angles,
    torsion_periods,
)
from tests.support import ROOT, outside_data, reference

CASE = reference("torus/torsions_synthetic.json")
PDB, MMCIF = CASE["pdb_text"], CASE["mmcif_text"]
ATOMS = [line for line in PDB.splitlines() if line.startswith(("ATOM", "HETATM"))]
ANGLES = ["phi", "psi", "omega", "chi1", "chi2", "chi3", "chi4", "chi5"]


@pytest.fixture
def read(tmp_path):
    def read(text, name="a.pdb", **options):
        data = (text if isinstance(text, str) else "\n".join([*text, ""])).encode()
        (tmp_path / name).write_bytes(
            gzip.compress(data) if name.lower().endswith(".gz") else data
        )
        return read_torsions(tmp_path / name, **options)

    return read


def edited(residue, column, text, atom=""):
    """The atom lines, with `text` written at `column` in one residue."""
    return [
        line[:column] + text + line[column + len(text) :]
        if line[17:20] == residue and atom in line[12:17]
        else line
        for line in ATOMS
    ]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "name",
    [
        "a.pdb",
        "A.PDB",
        "pdb1abc.ent.gz",
        "A.ENT.GZ",
        "a.pdb1",
        "a",
        "a.cif",
        "A.CIF.GZ",
        "é.mmcif",
    ],
)
def test_synthetic_reference(read, name, line_end):
    table = read(
        (MMCIF if "cif" in name.lower() else PDB).replace("\n", line_end), name
    )
    expected = CASE["expected_degrees"]
    assert list(table) == ["chain", "seq", "icode", "aa", "link", "alt", *ANGLES, "row"]
    assert table[["seq", "icode", "aa"]].values.tolist() == [
        [e["seq"], e["icode"], e["aa"]] for e in expected
    ]
    angles = [
        ([e["phi"], e["psi"], e["omega"], *e["chi"]] + [None] * 5)[:8] for e in expected
    ]
    assert_allclose(table[ANGLES], np.array(angles, float), rtol=0, atol=0.2)
    assert (
        table["link"].sum()
        == len(pair_angles(table, complete=False))
        == CASE["n_bonded_pairs"]
    )
    assert table["aa"][table["alt"]].tolist() == ["ARG"]
    for row, e in zip(fold_chi(table)["chi2"], expected):
        if "last_chi_folded" in e:
            assert_allclose(row, e["last_chi_folded"], rtol=0, atol=0.2)


@pytest.mark.parametrize("number", range(2), ids=["4E43", "5PTI"])
def test_real_reference(number):
    # 5pti.cif.gz is entry 5PTI of the Protein Data Bank (Berman et al. 2000), CC0.
    path = [protease_file(), ROOT / "tests/torus/5pti.cif.gz"][number]
    case = reference(outside_data("reference/torus/torsions_real.json"))["cases"][
        number
    ]
    expected = pd.DataFrame(case["data"], columns=case["columns"])
    ours = read_torsions(path).query("chain == 'A'")
    assert_allclose(ours[ANGLES], expected[ANGLES].astype(float), rtol=0, atol=0.01)
    assert (
        ours[case["columns"][:5]].values.tolist()
        == expected.iloc[:, :5].values.tolist()
    )


def test_a_mirror_negates_every_torsion(read):
    mirrored = [f"{line[:30]}{-float(line[30:38]):8.3f}{line[38:]}" for line in ATOMS]
    assert_allclose(read(mirrored)[ANGLES], -read(ATOMS)[ANGLES])


def test_zero_occupancy_spoils_only_the_angles_that_need_it(read):
    lost = read(edited("PHE", 54, "  0.00", "CD1")).isna() & read(ATOMS).notna()
    assert lost.sum().sum() == 1 and lost.loc[8, "chi2"]


def test_tied_alternatives_go_to_the_first_letter(read):
    only_a = [line for line in ATOMS if line[16] != "B"]
    assert_allclose(read(edited("ARG", 54, "  0.50"))[ANGLES], read(only_a)[ANGLES])


def test_two_residue_types_at_one_position(read):
    lines = edited("PHE", 16, "A")
    other = [f"{line[:16]}BTYR{line[20:]}" for line in lines if line[17:20] == "PHE"]
    at = next(k for k, line in enumerate(lines) if line[17:20] == "THR")
    table = read(lines[:at] + other + lines[at:])
    assert_frame_equal(table.drop(columns="alt"), read(ATOMS).drop(columns="alt"))
    assert table["alt"][8]


def test_names_and_numbers(read):
    expected = read(ATOMS)[ANGLES]
    assert_frame_equal(read(edited("ILE", 12, " CD ", "CD1"))[ANGLES], expected)
    assert read(edited("ALA", 22, "  -3"))["seq"][0] == -3
    unknown = read(edited("MSE", 17, "ZZ9"))
    assert_frame_equal(unknown[ANGLES[:3]], expected[ANGLES[:3]])
    assert unknown.loc[6, ANGLES[3:]].isna().all()
    assert not read(edited("THR", 21, "B"))["link"][9]


def test_long_ligand_and_chain_names(read):
    structure = gemmi.read_pdb_string(PDB)
    structure.setup_entities()
    structure[0][0].name = "ABCD"
    structure[0][0][-2].name = "A1ABC"
    structure.entities.clear()
    for residue in structure[0][0]:
        residue.subchain = "ABCDxpolymer" if residue.seqid.num < 100 else residue.name
    table = read(structure.make_mmcif_document().as_string(), "a.cif")
    assert table["chain"].tolist() == ["ABCD"] * 10


@pytest.mark.parametrize("end", [[], ["TER"]])
@pytest.mark.parametrize("chain", "AB")
def test_a_free_amino_acid_is_a_ligand(read, end, chain):
    protein = [line for line in ATOMS if int(line[22:26]) < 100]
    free = [
        f"HETATM{line[6:21]}{chain} 500{line[26:]}"
        for line in ATOMS
        if line[17:20] == "ALA"
    ]
    assert len(read(protein + end + free)) == 10


@pytest.mark.parametrize("end", [[], ["TER"]])
def test_molecules_without_names_are_not_merged(read, end):
    def unnamed(segment):
        return [f"{line[:21]} {line[22:72]:50}{segment:4}" for line in ATOMS]

    with pytest.raises(ValueError, match="twice in one chain"):
        read(unnamed("") + end + unnamed(""))
    both = read(unnamed("PROA") + end + unnamed("PROB"))
    assert_allclose(both[ANGLES], np.tile(read(ATOMS)[ANGLES], (2, 1)))


def test_models(read):
    lines = [line for k in (1, 2) for line in [f"MODEL     {k:4}", *ATOMS, "ENDMDL"]]
    every = read(lines, models="all")
    assert every["model"].tolist() == [1] * 10 + [2] * 10
    assert_frame_equal(
        every[10:].drop(columns=["model", "row"]).reset_index(drop=True),
        read(lines).drop(columns="row"),
    )


def test_bad_files(read, tmp_path):
    for text in ATOMS[-2:], "", "not a structure\n" * 9:
        with pytest.raises(ValueError, match="a.pdb"):
            read(text)
    with pytest.raises(ValueError, match="a.cif"):
        read(MMCIF[:-20], "a.cif")
    with pytest.raises(FileNotFoundError):
        read_torsions(tmp_path / "absent.pdb")


def test_pairs_survive_filtering_and_stacking(read):
    table = read(PDB)
    assert pair_angles(table.drop(index=2), "ARG", "PRO").empty
    assert pair_angles(table, "ASP", "ILE", complete=False).empty
    for stacked in pd.concat([table, table]), pd.concat({"a": table, "b": table}):
        assert len(pair_angles(stacked, "gly", "PRO")) == 2
    pair = pair_angles(table, "ARG", "GLY", chi5=True, omega=True)
    assert_allclose(pair.iloc[0], [*table.loc[1, ANGLES], *table.loc[2, ANGLES[:3]]])


def test_selection():
    table = protein_torsions()
    assert residue_angles(table, "ARG", chi5=True).shape[1] == 7
    assert_frame_equal(pair_angles(pl.from_pandas(table)), pair_angles(table))
    assert torsion_periods("ARG") == torsion_periods("HIS") == {}
    assert torsion_periods("ARG", "ASP", chi5=True) == {"chi5_1": 180, "chi2_2": 180}
    with pytest.raises(ValueError, match="aa must"):
        residue_angles(table, "XYZ")
    with pytest.raises(ValueError, match="link"):
        pair_angles(table.drop(columns="link"))


def test_a_file_without_occupancies(read):
    lines = [line for line in ATOMS if line[16] != "B"]
    blank = [f"{line[:54]}  0.00{line[60:]}" for line in lines]
    assert_frame_equal(read(blank), read(lines))
