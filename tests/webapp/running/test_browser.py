"""The pages in real Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.manual import ROOT
from tests.models import model_path
from tests.tiny_onnx import save_conv

expect.set_options(timeout=30_000)

CHECKS = 'against = "production"\nsizes.small = "1,3,10,10"\nbudget.flops = "30k"'
DROP = """([name, bytes]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def choose(page, *paths):
    page.locator("input[type=file]").set_input_files(paths)


def row(page, text):
    """A row of the viewer's outline, which ends in the shape on the node's edge."""
    return page.get_by_role("treeitem").filter(has_text=text).first


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def new_team(page, server, name):
    page.goto(f"{server.url}/account/")
    page.get_by_label("A new team's name").fill(name)
    button(page, "Create team").click()
    expect(page.get_by_text("Drop a model here")).to_be_visible()


def invitation(page, role):
    page.get_by_label("Role to invite as").select_option(role)
    with page.expect_response("**/api/v1/invitations/") as reply:
        button(page, "Create invitation link").click()
    expect(page.locator(".secret")).to_have_text(reply.value.json()["url"])
    expect(page.get_by_text(f"is invited as {role}")).to_be_visible()
    return page.locator(".secret").inner_text()


def join(page, link, name):
    page.goto(link)
    page.get_by_label("Name").fill(name)
    page.get_by_label("Email").fill(f"{name}@example.com")
    page.get_by_label("Password").fill("a long pass phrase")
    button(page, "Join").click()
    page.wait_for_url("**/teams/**")


@pytest.mark.parametrize("which", ["server", "services_server"])
def test_a_chosen_file_becomes_a_graph_with_shapes(request, page, which):
    page.goto(request.getfixturevalue(which).sign_in_link())
    choose(page, model_path("mindir/net_unet"))
    expect(row(page, "MaxPool")).to_contain_text("batch×4×h//2×w//2")
    page.wait_for_function("() => performance.getEntriesByName('graph-drawn').length")


def test_a_newcomer_sees_the_example_in_one_click(server, signed_in_page):
    new_team(signed_in_page, server, "Newcomers")
    button(signed_in_page, "Open an example U-Net").click()
    expect(row(signed_in_page, "image")).to_contain_text("batch×3×h×w")


def test_a_dropped_web_page_is_called_one(server, signed_in_page):
    signed_in_page.goto(server.url)
    signed_in_page.evaluate(DROP, ["<i>saved.onnx", list(b"<!DOCTYPE html><html></html>")])
    expect(signed_in_page.get_by_role("alert")).to_contain_text("<i>saved.onnx is an HTML page")


def test_missing_data_is_asked_for(server, signed_in_page, tmp_path):
    page = signed_in_page
    page.goto(server.url)
    choose(page, save_conv(tmp_path / "lacking.onnx", data_file="weights.bin"))
    expect(page.locator("#missing")).to_contain_text("weights.bin")
    choose(page, tmp_path / "lacking.onnx")
    expect(page.get_by_role("alert")).to_contain_text("it needs weights.bin")
    choose(page, tmp_path / "weights.bin")
    expect(page.get_by_text("are missing or cut short")).to_have_count(0)
    expect(row(page, "Conv")).to_be_visible()
    assert server.call("GET", "versions/?model_name=lacking")["results"][0]["missing_files"] == []


def test_an_upload_shows_progress_and_resumes(server, new_page, owner_cookies, tmp_path):
    page, offsets = new_page(expected_errors=["ERR_CONNECTION_RESET"]), []
    content = save_conv(tmp_path / "resumed.onnx").read_bytes()

    def break_once(route):
        offsets.append(route.request.url.partition("offset=")[2])
        if len(offsets) > 1:
            return route.continue_()
        expect(page.get_by_role("progressbar", name="Upload")).to_be_visible()
        route.fetch(post_data=content[:500])
        return route.abort("connectionreset")

    page.context.add_cookies(owner_cookies)
    page.route(re.compile("offset="), break_once)
    page.goto(server.url)
    choose(page, tmp_path / "resumed.onnx")
    expect(row(page, "Conv")).to_be_visible()
    assert offsets == ["0", "500"]


def test_a_file_that_is_chosen_before_the_page_has_loaded_is_not_lost(server, signed_in_page, tmp_path):
    page = signed_in_page
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    slow = {"offline": False, "latency": 300, "downloadThroughput": -1, "uploadThroughput": -1}
    network.send("Network.emulateNetworkConditions", slow)
    page.goto(server.url, wait_until="commit")
    with page.expect_response("**/api/v1/uploads/"):
        choose(page, save_conv(tmp_path / "eager.onnx"))
    expect(row(page, "Conv")).to_be_visible()


def test_a_new_team_from_an_invitation_to_a_failed_check_its_diff_and_a_shared_link(
    services_server, new_page, tmp_path
):
    owner, member, viewer = new_page(), new_page(permissions=["clipboard-read", "clipboard-write"]), new_page()
    owner.goto(services_server.sign_in_link())
    new_team(owner, services_server, "Vision")
    owner.get_by_role("link", name="Settings").click()
    join(member, invitation(owner, "member"), "member")
    join(viewer, invitation(owner, "viewer"), "viewer")

    choose(member, save_conv(tmp_path / "stem.onnx"))
    member.get_by_role("link", name="stem", exact=True).click()
    button(member, "Set alias").click()
    expect(member.get_by_text("production is v1")).to_be_visible()
    member.get_by_label("Checks").fill(CHECKS)
    button(member, "Save checks").click()
    expect(member.get_by_role("link", name="checks passed")).to_be_visible()

    choose(member, save_conv(tmp_path / "wider.onnx", filters=16))
    member.get_by_role("link", name="checks failed").click()
    expect(member.get_by_role("row", name="FLOPs at small")).to_contain_text("56.3 k, with a budget of 30 k")
    button(member, "See the diff against v1").click()
    row(member, "Conv").click()
    button(member, "Copy link").click()
    expect(button(member, "Copied")).to_be_visible()

    viewer.goto(member.evaluate("navigator.clipboard.readText()"))
    expect(row(viewer, "Conv")).to_have_attribute("aria-selected", "true")
    expect(row(viewer, "Conv")).to_contain_text("batch×16×")
    viewer.get_by_role("link", name="Vision").click()
    expect(viewer.locator("#glance")).to_contain_text("checks failed")
    expect(viewer.locator("input[type=file]")).to_have_count(0)
    viewer.get_by_role("group", name="FLOPs by version").get_by_role("link").last.click()
    expect(viewer.get_by_role("navigation", name="Location")).to_contain_text("against v1")


def test_deleting_asks_first(server, signed_in_page, tmp_path):
    page, version = signed_in_page, server.push(save_conv(tmp_path / "doomed.onnx"))
    page.goto(f"{version['url']}details/")
    for answer, status in (("Cancel", 200), ("Delete version", 404)):
        page.get_by_role("main").get_by_role("button", name="Delete version").click()
        button(page.get_by_role("dialog"), answer).click()
        page.wait_for_url("**/details/" if status == 200 else "**/models/**")
        assert server.api.get(f"versions/{version['id']}/").status_code == status


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_pages_have_no_serious_accessibility_fault(server, new_page, owner_cookies, tmp_path, scheme):
    for filters in (8, 4):
        version = server.push(save_conv(tmp_path / "accessible.onnx", filters=filters))
    page, team = new_page(color_scheme=scheme), f"/teams/{version['team']}/"
    page.context.add_cookies(owner_cookies)
    page.add_init_script(path=ROOT / "frontend/node_modules/axe-core/axe.min.js")
    faults = {}
    for path in (team, f"{team}settings/", f"/models/{version['model']}/", f"/versions/{version['id']}/details/"):
        page.goto(server.url + path)
        for fault in page.evaluate("axe.run()")["violations"]:
            if fault["impact"] in ("serious", "critical"):
                faults[path, fault["id"]] = fault["nodes"][0]["html"]
    assert faults == {}


def test_the_api_docs_work_without_outside_help(server, signed_in_page):
    signed_in_page.goto(f"{server.url}/api/v1/docs/")
    expect(signed_in_page.get_by_text("/api/v1/jobs/{id}/cancel/")).to_be_visible()


def test_several_models_at_once_each_get_their_own_page(server, signed_in_page, tmp_path):
    page = signed_in_page
    page.goto(server.url)
    models = save_conv(tmp_path / "left.onnx"), save_conv(tmp_path / "right.onnx", data_file="right.data")
    choose(page, *models, tmp_path / "right.data")
    for name in ("left", "right"):
        expect(page.get_by_role("row", name=f"{name} v1").get_by_text("ok", exact=True)).to_be_visible()


def test_leaving_during_an_upload_asks_first(server, signed_in_page, tmp_path):
    page = signed_in_page
    page.goto(server.url)
    page.route(re.compile("offset="), lambda _: None)
    page.get_by_text("Drop a model here").click()  # Browsers ask only on a page that has been used.
    choose(page, save_conv(tmp_path / "slow.onnx"))
    expect(page.get_by_role("progressbar", name="Upload")).to_be_visible()
    with page.expect_event("dialog") as asked:
        page.close(run_before_unload=True)
    assert asked.value.type == "beforeunload"
    asked.value.accept()


def test_pages_fit_a_phone(server, new_page, owner_cookies, tmp_path):
    version = server.push(save_conv(tmp_path / "a_model_whose_name_is_rather_long_for_a_phone.onnx"), model="phone")
    page = new_page(viewport={"width": 390, "height": 800})
    page.context.add_cookies(owner_cookies)
    for address in (server.url, f"{version['url']}details/", server.job(version, "export")["url"]):
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") == 390, address
