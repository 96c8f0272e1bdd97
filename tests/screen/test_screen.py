"""The screen's server, in a real daemon."""

import asyncio
import socket
import subprocess
import sys

import pytest
from pydantic import ValidationError

from gateway.alerts.wording import TEXTS
from gateway.cli import status as status_command
from gateway.daemon import checkup
from gateway.daemon.config import load_config
from gateway.domain.causes import SYMPTOMS
from gateway.domain.events import ButtonTestStarted, DischargeOffered, HelpPressed, SpeakerChanged
from gateway.domain.reading import Reading
from gateway.screen import server
from gateway.screen.commands import DOUBLE_TAP_WITHIN, Commands, Help
from gateway.screen.settings import ScreenSettings
from gateway.screen.words import MEASUREMENTS
from gateway.store.recent import RecentReadings
from gateway.store.rows import Progress
from gateway.wire.messages import Receipt
from tests.screen.home import screen_home
from tests.support.network import free_port, until

TYPED = {
    "heart_rate": ["72"],
    "spo2": ["97"],
    "resp_rate": ["16"],
    "systolic": ["124", "78"],
    "temperature": ["36.8"],
    "weight": ["70.5"],
    "glucose": ["110"],
}


def shown(now):
    return [" ".join(reading.values()) for reading in now["readings"]]


async def test_help_texts_three_people_and_her_all_right_does_not_stop_it(home):
    await home.do("help")
    await until(lambda: len(home.sms.received) == 3 and not home.hub.view().unsent_texts)
    now = await home.now()
    assert "pressed the help button (home screen)" in home.sms.received[0]["text"]
    assert (now["tone"], now["message"][:21]) == ("emergency", "Help is being called.")
    assert TEXTS["screen_unsent"] not in now["message"]
    assert (await home.do("all_right", prompt=now["prompt"]))["notice"] == TEXTS["screen_still_calling"]
    assert home.hub.view().level == "emergent"


async def test_it_shows_a_test_of_the_help_buttons_until_the_press(home):
    home.hub.emit(ButtonTestStarted())
    assert (await home.now())["message"] == TEXTS["screen_button_test"]
    home.hub.emit(HelpPressed("pendant"))
    assert (await home.now())["message"] == TEXTS["home_tested"]


async def test_it_says_when_the_call_for_help_has_not_gone_out(home):
    home.sms.status = 500
    await home.do("help")
    await until(lambda: home.sms.attempts)
    assert TEXTS["screen_unsent"] in (await home.now())["message"]


async def test_a_double_tap_leaves_her_the_time_to_cancel_and_a_later_press_ends_it(home):
    home.hub.emit(SpeakerChanged(True))
    await asyncio.gather(home.do("help"), home.do("help"))
    now = await home.now()
    assert now["countdown"] == "Seconds left: 19"
    await home.do("all_right", prompt=now["prompt"])
    assert (home.hub.view().alerts, home.sms.attempts) == ((), [])

    commands = Commands(home.hub, ScreenSettings())
    for at in (0, DOUBLE_TAP_WITHIN):
        commands.carry_out(Help(command="help"), at)
    assert home.hub.view().level == "emergent"


async def test_her_answer_counts_only_for_the_question_she_saw_and_gives_no_false_comfort(home):
    home.spot(glucose=40)
    asked = await home.now()
    assert (asked["tone"], asked["offer"]) == ("question", "all_right")
    assert (await home.do("all_right", prompt="earlier/1"))["notice"] == TEXTS["screen_look_again"]
    assert (await home.now())["prompt"] == asked["prompt"]
    await home.do("all_right", prompt=asked["prompt"])
    after = await home.now()
    assert (after["message"], after["offer"]) == (TEXTS["screen_unsettled"], "")


async def test_every_symptom_and_every_measurement_is_understood(home):
    assert TYPED.keys() == MEASUREMENTS.keys()
    for vital, numbers in TYPED.items():
        assert (await home.do("reading", vital=vital, numbers=numbers, entry="1"))["taken"]
        assert [home.hub.view().values[each] for each in MEASUREMENTS[vital]] == list(map(float, numbers))
    for symptom in SYMPTOMS:
        await home.do("symptom", symptom=symptom)
    assert {cause for alert in home.hub.view().alerts for cause in alert.causes} >= SYMPTOMS.keys()


async def test_a_slip_on_the_keypad_is_refused_and_an_entry_sent_again_counts_once(home):
    slips = [("spo2", ["977"]), ("systolic", ["78", "124"]), ("systolic", ["124"]), ("spo2", ["97", "60"])]
    slips += [("weight", ["7.0.5"]), ("glucose", ["."]), ("glucose", ["5.5"]), ("diastolic", ["80"])]
    for vital, numbers in slips:
        answer = await home.do("reading", vital=vital, numbers=numbers, entry="1")
        assert answer == {"taken": False, "notice": TEXTS["screen_impossible"]}, (vital, numbers)
    assert (home.hub.view().values, home.hub.view().alerts) == ({}, ())
    for number, entry in (("70", "1"), ("71", "2"), ("70", "1")):
        await home.do("reading", vital="weight", numbers=[number], entry=entry)
    assert home.hub.view().values == {"weight": 71}


async def test_she_types_and_sees_her_own_units_and_words(tmp_path):
    wording = {"screen_help": "<b>Hilfe</b> $emergency_number", "screen_just_now": "eben"}
    async with screen_home(tmp_path, {"units": ["mmol/L", "F", "lb"]}, wording=wording) as home:
        for vital, number in (("glucose", "12"), ("temperature", "98.6"), ("weight", "154")):
            await home.do("reading", vital=vital, numbers=[number], entry="1")
        assert home.hub.view().values == {"temperature": 37, "weight": 69.85, "glucose": 216.19}
        assert shown(await home.now()) == [
            "Temperature 98.6 F eben",
            "Weight 154 lb eben",
            "Glucose 12 mmol/L eben",
        ]
        assert ">&lt;b&gt;Hilfe&lt;/b&gt; 112<" in await (await home.client.get(home.url)).text()
    with pytest.raises(ValidationError, match="choose from F, lb, mmol/L"):
        ScreenSettings(units=["stones"])


async def test_a_reading_has_its_age_and_an_old_one_is_not_shown(home):
    home.spot(age=3 * 86400, weight=70)
    assert (await home.now())["hospital"] == TEXTS["screen_no_readings"]
    home.spot(age=600, systolic=124, diastolic=78)
    assert shown(await home.now()) == ["Blood pressure 124/78 mmHg 10 min ago"]
    home.hub.emit(Reading("patch", {"heart_rate": 70, "spo2": 97, "resp_rate": 15}, interval=1))
    home.spot(age=60, glucose=100)
    home.spot(systolic=126)
    assert shown(await home.now())[2:] == ["Blood pressure 126 mmHg just now", "Glucose 100 mg/dL 1 min ago"]


async def test_only_a_receipt_shows_that_the_hospital_has_a_reading(home):
    hub = home.hub
    home.spot(weight=70)
    progress, said = hub.store.runs[hub.store.run_id], []
    for change in (
        lambda: None,
        lambda: setattr(progress, "sent", ((1, 1000),)),
        lambda: setattr(hub, "expects_receipts", True),
        lambda: setattr(progress, "receipted", ((1, 1000),)),
        lambda: hub.hear(Receipt.model_construct(knows_patient=False)),
    ):
        change()
        said.append((await home.now())["hospital"])
    assert said == [TEXTS[f"screen_{each}"] for each in ("waiting", "sent", "waiting", "stored", "waiting")]


def test_a_stream_may_lead_its_receipts_by_a_minute_and_a_single_reading_not_at_all():
    recent, runs = RecentReadings("new"), {"old": Progress(9), "new": Progress(4, receipted=((1, 2),))}

    def has(vital):
        return recent.is_delivered(vital, runs, lambda progress: progress.receipted)

    for sequence, now in ((1, 0), (3, 30)):
        recent.note(Reading("oximeter", {"spo2": 97}, interval=1), sequence, now)
        recent.note(Reading("scales", {"weight": 70}), sequence + 1, now)
    assert (has("spo2"), has("weight"), has("glucose")) == (True, False, False)
    recent.note(Reading("oximeter", {"spo2": 97}, interval=1), 5, 61)
    runs["old"].receipted = ((1, 9),)
    assert (has("spo2"), has("glucose")) == (False, True)


async def test_going_out_and_coming_home_and_after_a_discharge_nothing(home):
    await home.do("go_out")
    assert ((await home.now())["offer"], round(home.hub.view().out_for, -2)) == ("come_home", 7200)
    await home.do("come_home")
    assert (await home.now())["offer"] == "go_out"
    home.hub.emit(DischargeOffered("p-001", 5, {}))
    assert ((await home.now())["ended"], (await home.post("help")).status) == (True, 409)


async def test_another_sites_page_can_neither_read_it_nor_press_anything(home):
    renamed = f"other.example:{home.port}"
    strangers = [
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Origin": f"http://127.0.0.1:{home.port + 1}"},
        {"Host": renamed, "Origin": f"http://{renamed}"},
        {"Host": renamed},
    ]
    for headers in strangers:
        assert (await home.client.get(f"{home.url}/now", headers=headers)).status == 403
    for headers in (*strangers, {}):
        answer = await home.client.post(f"{home.url}/do", json={"command": "help"}, headers=headers)
        assert answer.status == 403
    assert "frame-ancestors 'none'" in (await home.client.get(home.url)).headers["Content-Security-Policy"]
    assert home.hub.view().alerts == ()


async def test_bad_requests_are_refused_and_stop_nothing(home):
    bodies = {b"": 400, b"\xff": 400, b"[]": 400, b'{"command": "all_right"}': 400, b" " * 2000: 413}
    bodies[b'{"command": "reading", "vital": "spo2", "numbers": ["97 help"], "entry": "1"}'] = 400
    for body, status in bodies.items():
        assert (
            await home.client.post(f"{home.url}/do", data=body, headers={"Origin": home.url})
        ).status == status
    assert (await home.now())["message"] == TEXTS["screen_idle"]
    assert "task:screen" not in home.hub.view().problems


async def test_hung_browsers_and_a_crashed_screen_delay_no_text(home, monkeypatch, tmp_path):
    hung = [(await asyncio.open_connection("127.0.0.1", home.port))[1] for _ in range(50)]
    for each in hung[-20:]:
        head = f"POST /do HTTP/1.1\r\nHost: 127.0.0.1:{home.port}\r\nOrigin: {home.url}\r\nContent-Length: 9"
        each.write(f"{head}\r\n\r\n{{".encode())
    assert (await home.now())["tone"] == "calm"
    monkeypatch.setattr(server, "picture", lambda *_: 1 / 0)
    assert (await home.client.get(f"{home.url}/now")).status == 500
    pressed = asyncio.get_running_loop().time()
    home.hub.emit(HelpPressed("pendant"))
    await until(lambda: len(home.sms.received) == 3)
    # Sooner than the screen is even started again.
    assert home.sms.received[-1]["at"] - pressed < 1
    # The voice learns of it too, and stops asking her to press.
    (needed,) = load_config(tmp_path / "config.toml").to_press
    await until(lambda: needed & home.hub.view().problems.keys())
    for each in hung:
        each.close()


async def test_a_taken_port_is_a_fault_of_the_screen_alone_and_a_reload_mends_it(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        async with screen_home(tmp_path, {"port": taken.getsockname()[1]}) as home:
            await until(lambda: "task:screen" in home.hub.view().problems)
            config, old, home.port = tmp_path / "config.toml", home.port, free_port()
            config.write_text(config.read_text().replace(f"port = {old}", f"port = {home.port}"))
            home.daemon.reload_wanted.set()
            await home.listening()


@pytest.mark.slow
def test_a_gateway_without_a_screen_loads_only_its_settings():
    script = "import sys, gateway.daemon.main; print(*(m for m in sys.modules if '.screen.' in m))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "gateway.screen.settings\n"


async def test_a_press_that_a_forgotten_test_took_is_owned_up_to_and_the_next_counts_at_once(home):
    home.hub.emit(ButtonTestStarted())
    commands = Commands(home.hub, ScreenSettings())
    commands.carry_out(Help(command="help"), 0)
    assert (await home.now())["message"] == TEXTS["home_tested"]
    commands.carry_out(Help(command="help"), 1)
    assert home.hub.view().level == "emergent"


async def test_after_a_discharge_neither_doctor_nor_status_says_that_all_is_well(home, tmp_path, monkeypatch):
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", f"unix:path={tmp_path}/no-bus")
    home.hub.emit(DischargeOffered("p-001", 2, {}))
    config = load_config(tmp_path / "config.toml")
    first, *_ = await asyncio.to_thread(asyncio.run, checkup.check_everything(config))
    assert first.verdict == "warning" and "discharged" in first.finding
    lines = status_command._lines(await asyncio.to_thread(status_command._status, tmp_path / "config.toml"))
    assert "can be reached" not in " ".join(lines)
