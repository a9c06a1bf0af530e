"""Single sign-on from its setting up to its use, and the policy on pages that others wrote."""

import re
import secrets

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


@pytest.fixture
def admin_page(page, actor):
    actor.user.is_staff = actor.user.is_superuser = True
    actor.user.save()
    return page


def authorize(page, subject):
    page.get_by_placeholder("sub").fill(subject)
    page.get_by_role("button", name="Authorize").click()


def without_styles_from_elsewhere(page):
    """The provider's page names a style sheet on another host."""
    page.route(re.compile("^https://"), lambda route: route.abort())
    return page


def test_a_provider_is_set_up_then_linked_and_signed_in_with(
    admin_page, page_as, live, openid, actor
):
    given, page = openid.settings(live.url), without_styles_from_elsewhere(admin_page)
    page.goto("/admin/signin/provider/add/")
    for name, value in (given | {"issuer": f"{openid.url}/wrong"}).items():
        page.locator(f"#id_{name}").fill(value)
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator(".field-issuer")).to_contain_text("does not describe an OpenID provider")
    for name in "issuer", "secret":
        page.locator(f"#id_{name}").fill(given[name])
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("was added successfully")).to_be_visible()

    page.goto("/account/")
    page.get_by_role("button", name="Link", exact=True).click()
    authorize(page, openid.person(preferred_username="boss"))
    expect(page.get_by_text("Linked as boss")).to_be_visible()
    page.get_by_role("button", name="Unlink").click()
    page.get_by_role("dialog").get_by_role("button", name="Unlink").click()
    expect(page.get_by_role("button", name="Link", exact=True)).to_be_visible()

    visitor, name = without_styles_from_elsewhere(page_as(None)), f"new_{secrets.token_hex(4)}"
    visitor.goto("/")
    visitor.get_by_role("button", name="Sign in with Company").click()
    authorize(visitor, openid.person(preferred_username=actor.user.username))
    expect(visitor.get_by_role("alert")).to_contain_text("There is already an account named")
    visitor.get_by_role("link", name="Back to signing in").click()
    visitor.get_by_role("button", name="Sign in with Company").click()
    authorize(visitor, openid.person(preferred_username=name))
    expect(visitor.get_by_text(f"to add “{name}”")).to_be_visible()
    visitor.goto("/account/")
    expect(visitor.get_by_text("Your account has no password.")).to_be_visible()


def test_the_api_reference_works_under_the_policy_which_stops_an_inline_script(page):
    page.goto("/api/v1/docs/")
    expect(page.get_by_text("/api/v1/audit/").first).to_be_visible()

    # A context of its own, because a violation fails any test that uses the fixture's.
    with page.context.browser.new_context() as context:
        probe = context.new_page()
        probe.goto(page.url.replace("api/v1/docs", "admin/login"))
        with probe.expect_console_message(lambda said: said.type == "error") as violation:
            probe.evaluate("""() => document.head.append(
                Object.assign(document.createElement("script"), {text: "window.ran = true"}))""")
        assert "Content Security Policy" in violation.value.text
        assert probe.evaluate("window.ran") is None
