"""What speaks for each dimension on this site, and what keeps behaviour from showing one in a course."""

from studylens.models.styles.names import BLEND, MIN_GROUP, RULES
from studylens.plugin.pages.formula import (
    Formula,
    Named,
    Query,
    Value,
    case,
    each,
    group_by,
    let,
    merge,
    say,
    when,
)
from studylens.plugin.pages.frame import COURSE
from studylens.plugin.pages.words import offers_no_choice, paragraph, percent, series

_NETWORKS = ["dbn", "mlp"]
_ROWS = Query("stylerows", "SELECT * FROM {model} WHERE task = 'styles' ORDER BY id")
_STOPPED = Query(
    "stoppedrules",
    f"""SELECT m.target FROM {{model}} m WHERE m.task = 'styles' AND m.model = '{RULES}' AND m.status = 'noskill'
        AND NOT EXISTS (SELECT 1 FROM {{model}} u WHERE u.task = m.task AND u.target = m.target AND u.status = 'used')
    """,
    by="target",
)


def obstacle(dimension: Value, *, own: bool = False) -> Formula:
    """Why behaviour shows nobody's preference here, if it does not. A teacher is also told what would change that."""
    lack, is_small = COURSE["nochoice"][dimension], COURSE["classsize"] < MIN_GROUP
    if own:
        return case(
            (offers_no_choice(dimension), say("own_nochoice")),
            (lack | is_small | _STOPPED[dimension], say("own_unmeasured")),
        )
    return case(
        (_STOPPED[dimension], say("obstacle_stopped")),
        (offers_no_choice(dimension), say(["obstacle_nothing_", lack["pole"]])),
        (is_small, say("obstacle_smallclass", MIN_GROUP)),
        (lack, say("obstacle_unused", say(["side_", lack["pole"]]))),
    )


def _first(rows: Formula, column: str, value: str) -> Formula:
    return each(rows, lambda row: row[column].eq(value) & row)[0]


def _tested(key: str, row: Formula) -> Formula:
    found = row["details"]
    figures = {"right": percent(found["accuracy"]), "guess": percent(found["majority"]), "learners": found["learners"]}
    return found["majority"].notna() & say(key, **figures)


def _note(rows: Formula) -> Formula:
    blend, rules = (_first(rows, "model", name) for name in (BLEND, RULES))
    used, lack = _first(rows, "status", "used"), _first(rows, "status", "toolittledata")["details"]
    waiting = say("note_lacks", have=lack["have"], need=lack["need"], of=say(["lacks_", lack["of"]]))
    return case(
        (blend["status"].eq("used"), _tested("stylenote_blend", blend)),
        (_STOPPED[rows[0]["target"]], _tested("stylenote_stopped", rules) | say("obstacle_stopped")),
        (lack, paragraph([say("stylenote_untested"), waiting])),
        (used & ~used["model"].eq(RULES), say("note_used", say(["modelname_", used["model"]]))),
        otherwise=_tested("stylenote_rules", rules) | say("stylenote_untested"),
    )


def _member(row: Formula) -> Formula:
    """The networks are listed even where they have no share."""
    share, accuracy = row["details"]["share"], row["details"]["accuracy"]
    return (accuracy.notna() & (share.notna() | row["model"].isin(_NETWORKS))) & {
        "member": say(["member_", row["model"]]),
        "share": when(share.notna(), percent(share), say("member_unused")),
        "right": percent(accuracy),
    }


def _dimension(rows: Formula) -> Formula:
    def described(note: Formula) -> Formula:
        members = each(rows, _member)
        table = {"table": members & {"members": members}, "same": when(members, rows[0]["target"], note)}
        return merge({"target": say(["target_", rows[0]["target"]]), "note": note}, table)

    return let(_note(rows), described)


STYLE_MODELS = Named(
    "stylemodels",
    _ROWS
    & {
        "notes": each(
            group_by(each(group_by(_ROWS, "target"), _dimension), "same"),
            lambda same: merge(same[0], {"targets": series(each(same, lambda row: row["target"]))}),
        )
    },
)
"""For the template `style_models`. Dimensions that wait for the same thing share a line."""
