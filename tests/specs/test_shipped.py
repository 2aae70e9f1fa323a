"""The shipped specs have been scored after their cutoffs. Changing one needs a new name."""

from forwardcheck.specs.catalog import shipped_specs

FROZEN = {
    "crash-dhaka": "20c903d8cf78744e79d16a2d22ec3f33584340f9e7a1e6192b857f3f334dd065",
    "crash-overlay": "1a0cede3a44c453b31628c85aa01f217b9e0706ece2a80df14cee633e2572839",
    "momentum": "4d694a93345befcbe716757c3ff1d995be3d12a16c920335d4db3a2b92a1056c",
    "risk-class": "d87a91cb2cc790df2b63d577efd7dee2951cb8f25df8995026e15ab53f5d12f6",
    "stress-week": "b96e7bd7d2b45eabf62547f310d8b612e4604049d1ff70758b140379ecba1154",
    "tail-risk": "81eac1942ef0a1980943a76c1a4a45408219c2ac555e9ef61ecbc783a01592d0",
}


def test_the_shipped_specs_are_as_they_were_frozen():
    assert {spec.name: spec.hash for spec in shipped_specs()} == FROZEN
