"""An installed, running and disposable Moodle, which tests fill and change as they like."""

import filecmp
import json
import re
import secrets
import subprocess
from pathlib import Path

from sqlalchemy import URL

from studylens.plugin import package
from support.cli import studylens
from support.servers import need

PASSWORD = "Test-1234!"
_NOTICE = re.compile(r"^(\* line \d+ of |(PHP )?(Warning|Notice|Deprecated|Fatal error): )", re.MULTILINE)
_REPORT_NOTICES = """addEventListener('DOMContentLoaded', () => {
    const shown = [...document.querySelectorAll('.debuggingmessage, [data-rel="debugging"]')].map(n => n.textContent);
    const printed = document.body?.textContent.match(/(Warning|Notice|Deprecated|Fatal error): .* on line \\d+/g) ?? [];
    const missing = document.body?.innerText.match(/\\[\\[[\\w:]+\\]\\]/g) ?? [];
    [...shown, ...printed, ...missing].forEach(text => console.error(`NOTICE ${location.href}: ${text}`));
})"""


class MoodleSite:
    def __init__(self, folder):
        self.folder = Path(folder).resolve()
        config = self.php("""
            set_config('debug', DEBUG_DEVELOPER);
            set_config('debugdisplay', 1);
            set_config('noemailever', 1);
            set_config('noreplyaddress', 'noreply@example.com');
            $DB->set_field('message_processors', 'enabled', 0, ['name' => 'email']);
            $DB->set_field('tool_usertours_tours', 'enabled', 0);
            return (array) $CFG;""")
        self.url, self.prefix, self.release = config["wwwroot"], config["prefix"], config["release"]
        self.database_url = URL.create(
            "postgresql" if config["dbtype"] == "pgsql" else "mysql",
            config["dbuser"],
            config["dbpass"],
            config["dbhost"],
            int(config["dboptions"].get("dbport") or 0) or None,
            config["dbname"],
        ).render_as_string(hide_password=False)

    def php(self, code, **variables):
        """Run PHP with $CFG, $DB, $generator and `variables` in scope, and give what it returns. A notice fails."""
        output = self._run(Path(__file__).with_suffix(".php"), self.folder, stdin=json.dumps([code, variables]))
        assert output.count("\x1e") == 2 and not _NOTICE.search(output), output
        return json.loads(output.split("\x1e")[1])

    def cli(self, script, *arguments, check=True):
        """Run one of Moodle's admin/cli scripts."""
        return self._run(self.folder / "admin/cli" / script, *arguments, check=check)

    def _run(self, *command, stdin="", check=True):
        php = [need("php"), "-d", "max_input_vars=5000", *map(str, command)]
        done = subprocess.run(php, input=stdin, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        assert not check or done.returncode == 0, done.stdout
        return done.stdout

    def install_plugin(self):
        """Bring the site's copy up to date. Moodle reads db/ only on installing, so a change there reinstalls."""
        target = package.web_root(self.folder) / "local/studylens"
        _, differing, absent = filecmp.cmpfiles(package.SOURCE, target, package.plugin_files(), shallow=False)
        changed = {Path(name).parts[0] for name in differing + absent}
        installed = self.php("return get_config('local_studylens', 'version');")
        reinstall = not installed or changed & {"db", "version.php"}
        if installed and reinstall:
            self.php("uninstall_plugin('local', 'studylens');")
        package.install(self.folder)
        if reinstall:
            output = self.cli("upgrade.php", "--non-interactive")
            assert not _NOTICE.search(output), output
        elif changed:
            caches = ["muc", "lang", "template", "js", *(["theme"] if "styles.css" in changed else [])]
            caches += ["other"] if absent else []  # Moodle keeps a list of the classes
            self.php("purge_caches($caches);", caches=dict.fromkeys(caches, True))

    def user(self, firstname="Ada", lastname="Vega", **fields):
        """A new account: {"id": ..., "username": ...}. Names are stored as given, markup included."""
        return self.php(
            """$user = $generator->create_user($fields);
            $DB->update_record('user', ['id' => $user->id] + $names);
            return ['id' => (int) $user->id, 'username' => $user->username];""",
            fields={"username": (name := unique("u")), "email": f"{name}@example.com", "password": PASSWORD, **fields},
            names={"firstname": firstname, "lastname": lastname},
        )

    def administrator(self):
        user = self.user("Site", "Administrator")
        self.php("set_config('siteadmins', $CFG->siteadmins . ',' . $id);", id=user["id"])
        return user

    def course(self, **fields):
        return self.php(
            "return (int) $generator->create_course($fields)->id;", fields={"shortname": unique("c"), **fields}
        )

    def enrol(self, user, course, role="student", start=0, end=0, suspended=False):
        self.php(
            "$generator->enrol_user($user, $course, $role, 'manual', $start, $end, (int) $suspended);",
            user=user["id"],
            course=course,
            role=role,
            start=start,
            end=end,
            suspended=suspended,
        )

    def group(self, course, name, members=()):
        return self.php(
            """$group = $generator->create_group(['courseid' => $course, 'name' => $name]);
            array_map(fn($id) => groups_add_member($group, $id), $members);
            return (int) $group->id;""",
            course=course,
            name=name,
            members=[user["id"] for user in members],
        )

    def activity(self, course, module="page", **fields):
        """A new activity's course module id."""
        return self.php(
            "return (int) $generator->create_module($module, $fields)->cmid;",
            module=module,
            fields={"course": course, **fields},
        )

    def views(self, user, activity, times):
        """Log that a user opened an activity at each of these times."""
        self.php(
            """$cm = get_coursemodule_from_id('', $activity);
            $DB->insert_records('logstore_standard_log', array_map(fn($time) => [
                'eventname' => '\\\\mod_' . $cm->modname . '\\\\event\\\\course_module_viewed',
                'component' => 'mod_' . $cm->modname, 'action' => 'viewed', 'target' => 'course_module',
                'objecttable' => $cm->modname, 'objectid' => $cm->instance, 'crud' => 'r', 'edulevel' => 2,
                'contextid' => context_module::instance($cm->id)->id, 'contextlevel' => CONTEXT_MODULE,
                'contextinstanceid' => $cm->id, 'userid' => $user, 'courseid' => $cm->course, 'anonymous' => 0,
                'other' => 'null', 'timecreated' => $time, 'origin' => 'web',
            ], $times));""",
            user=user["id"],
            activity=activity,
            times=[int(time) for time in times],
        )

    def insert(self, table, rows):
        """Add rows to one of the plugin's tables, named without `local_studylens_`. Lists and dicts become JSON."""
        rows = [{name: json.dumps(v) if isinstance(v, list | dict) else v for name, v in row.items()} for row in rows]
        self.php(
            "foreach ($rows as $row) $DB->insert_record('local_studylens_' . $table, $row);", table=table, rows=rows
        )

    def rows(self, table, **where):
        """Rows of one of the plugin's tables. As always in Moodle, numbers come as text."""
        return self.php(
            "return array_values($DB->get_records('local_studylens_' . $table, $where, 'id'));",
            table=table,
            where=where,
        )

    def run_engine(self, workspace, *options):
        """One night's run, which must succeed. Gives what it printed."""
        site = ["--moodle", self.database_url, "--prefix", self.prefix]
        return studylens("run", "--workspace", workspace, *site, *options).out

    def log_in(self, context, user, notices):
        """A page on which `user` is logged in. PHP notices, missing strings and script errors go into `notices`."""
        context.set_default_timeout(45_000)  # the first page after a purge compiles the theme
        context.add_init_script(_REPORT_NOTICES)
        page = context.new_page()
        page.on("console", lambda line: line.text.startswith("NOTICE") and notices.append(line.text))
        page.on("pageerror", lambda error: "/local/studylens/" in page.url and notices.append(f"{page.url}: {error}"))
        token = re.search(r'name="logintoken" value="(\w+)"', context.request.get("/login/index.php").text())[1]
        form = {"username": user["username"], "password": PASSWORD, "logintoken": token}
        answer = context.request.post("/login/index.php", form=form, max_redirects=0)
        assert "testsession" in answer.headers.get("location", ""), answer.text()
        return page

    def fill_login(self, page, user):
        """On the login page, to which an expired session leads."""
        page.wait_for_load_state("networkidle")  # its script empties the password's field
        page.locator("#username").fill(user["username"])
        page.locator("#password").fill(PASSWORD)
        page.locator("#loginbtn").click()


def unique(stem):
    return stem + secrets.token_hex(5)
