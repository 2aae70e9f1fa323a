"""What a finding does to the record, and what a user can do about it."""

EFFECTS = {
    ("block", "day"): "No forecast rests on this day.",
    ("quarantine", "day"): "The day's bars are left out.",
    ("quarantine", "bar"): "The bar is set aside: no forecast or fill.",
    ("quarantine", "return"): "The return is set aside: no label or P&L.",
}
EFFECTS_OF_NOTES = {
    "missing": "No forecast or fill. Books hold the name.",
    "suspended": "Books hold the name until it trades.",
    "gone": "A position is closed at its last or settled price.",
    "unavailable": "The name is in no result.",
    "unanswered": "The name waits for the next pull.",
    "likely_rename": "The name gets no forecast.",
    "stale_membership": "The universe may hold the wrong names.",
    "unused_settlement": "The settlement changes nothing.",
    "thin_day": "It counts once a later day has come.",
    "revision": "The new bar counts. Issued forecasts stay.",
}
CORRECT = "Correct it at the source."
IF_REAL = "Correct it at the source or, if it is right, settle it as real."
IF_SPLIT = "If it was a split or bonus issue, settle it as a split."
OF_ACTIONS = "Correct the dividend or split at the source, or settle the day."
REMEDIES = {
    **dict.fromkeys(["repeated_bar", "absurd_range", "volume_collapse", "bad_tick", "reversal"], IF_REAL),
    **dict.fromkeys(["large_move", "quiet_gap"], IF_SPLIT),
    **dict.fromkeys(["unfinished", "unanswered"], "Wait: the next run asks again."),
    **dict.fromkeys(["halted", "stale_price"], "None, if the name did not trade."),
    **dict.fromkeys(["no_bars", "most_codes_absent"], "Supply the bars, or settle the day as a closure."),
    **dict.fromkeys(["missing", "suspended"], "Supply the bars, or settle a rename or delisting."),
    **dict.fromkeys(["delisted", "borrowed", "revision", "rejoined"], "None."),
    **dict.fromkeys(
        ["action_not_shown", "action_misdated", "split_misstated", "readings_differ"], OF_ACTIONS
    ),
    **dict.fromkeys(["required_absent", "thin_coverage"], "Supply the bars."),
    "thin_day": "None, if trading was thin. Else supply the final bars.",
    "suspected_split": "Settle it as a split, or as real.",
    "gone": "Settle the delisting at its price.",
    "relisted": "If it is the same company, settle it as real.",
    "unavailable": "Add the name's bars, or settle a rename.",
    "likely_rename": "Settle the rename or delisting.",
    "stale_membership": "Bring the list of members up to date.",
    "unused_settlement": "Correct or remove the settlement.",
    "off_calendar": "Check the date, and the calendar.",
    "no_overlap": "Supply bars that overlap the stored ones.",
}


def effect(check: str, action: str, scope: str) -> str:
    if action == "note":
        return EFFECTS_OF_NOTES.get(check, "It counts in full.")
    return EFFECTS.get((action, scope), EFFECTS["block", "day"])


def remedy(check: str) -> str:
    return REMEDIES.get(check, CORRECT)
