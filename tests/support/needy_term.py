"""A running course in a real Moodle in which some students need help, and what is needed to follow them up."""

from support.panel_term import Term

RUN_TASK = "(new $task())->execute();"


def needy_term(moodle, workspace, **fields):
    """Ana never came. Ben has been away for 16 days. Cai comes, but like those two has not handed in the essay."""
    term = Term(moodle, workspace, absent=[0, 1], **fields)
    term.ana, term.ben, term.cai, term.dev = term.students[:4]
    term.visit([term.ben], range(-16, -40, -2))
    term.essay = term.activity("assign", "Essay <i>one</i> & more", duedate=term.at(-5))
    term.report = term.activity("assign", "Lab report", duedate=term.at(6))
    term.reading = term.activity("page", "Reading")
    term.hand_in(term.essay, term.students[3:5], day=-6)
    term.hand_in(term.essay, term.students[5:], day=-4)
    for student in term.students[2:]:
        moodle.views(student, term.reading, [term.at(-3)])
    return term


def run_task(moodle, name):
    moodle.php(RUN_TASK, task=f"local_studylens\\task\\{name}")


def notifications(moodle, user, kind):
    return moodle.php(
        "return array_values($DB->get_records('notifications', ['useridto' => $user, 'eventtype' => $kind], 'id'));",
        user=user["id"],
        kind=kind,
    )


def messages(moodle, sender):
    """The HTML that each user has been sent, by their id."""
    return moodle.php(
        """return (object) $DB->get_records_sql_menu('SELECT p.userid, m.fullmessagehtml FROM {messages} m
            JOIN {message_conversation_members} p ON p.conversationid = m.conversationid AND p.userid <> m.useridfrom
            WHERE m.useridfrom = ?', [$sender]);""",
        sender=sender["id"],
    )


def backdate(term, table, days, *columns):
    for column in columns or ["timecreated"]:
        sql = f"UPDATE {{local_studylens_{table}}} SET {column} = {column} - {int(days * 86400)} WHERE courseid = ?"
        term.php("$DB->execute($sql, [$course]);", sql=sql)
