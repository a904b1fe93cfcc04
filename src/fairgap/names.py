"""The fixed vocabulary of criteria and approaches."""

# Each criterion asks that these rates be equal across groups.
CRITERIA = {
    "demographic_parity": ("selection_rate",),
    "equal_opportunity": ("tpr",),
    "equalized_odds": ("tpr", "fpr"),
    "predictive_equality": ("fpr",),
    "predictive_parity": ("ppv",),
}

# PPV is not linear in a mixture of cut-offs, so predictive parity has no policy.
POLICY_CRITERIA = tuple(name for name in CRITERIA if name != "predictive_parity")

GIVEN = "given"
BASELINE = "baseline"
TUNED_ON_TEST = "thresholds_tuned_on_test"
SINGLE = "single_threshold"
CALIBRATED = "group_calibration"
CONSTRAINED = "exponentiated_gradient"
PLAIN = "_plain"

# Approaches that train a model of their own.
RETRAINED = ("reweighted", "kamiran_calders", CONSTRAINED)

# Where each mitigation uses the group.
MITIGATIONS = {
    **dict.fromkeys(RETRAINED, "training"),
    CALIBRATED: "calibration",
    SINGLE: "none",
    **dict.fromkeys(POLICY_CRITERIA, "decision time"),
    **{name + PLAIN: "decision time" for name in POLICY_CRITERIA},
}
USES_GROUP = {GIVEN: "none", BASELINE: "none", **MITIGATIONS, TUNED_ON_TEST: "decision time"}

# These need no one's group when a decision is made.
GROUP_BLIND = ("none", "training")

# For each direction in which scores are selected, the factor that makes it "higher".
SIGNS = {"higher": 1, "lower": -1}
