"""The gate in front of every page, under `pm25 serve --sign-in`; and in front of every change."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import streamlit as st

from pm25core.config.sign_in import EDITING, SIGN_IN_FILE, load_sign_in
from pm25core.errors import UsageError
from pm25core.present.markup import piece
from pm25core.present.text import Text
from pm25core.store.edits import local_user

_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-Ip", "Via")


def require_sign_in(text: Text) -> None:
    """The file is read each time, so that a person who is taken off it is out at their next click."""
    if not (path := os.environ.get(SIGN_IN_FILE)):
        return
    try:
        sign_in = load_sign_in(Path(path))
    except UsageError:
        _turn_away(text, "broken")
    if not st.user.get("is_logged_in"):
        _turn_away(text, "needed")
    if not sign_in.admits(_verified_email()):
        _turn_away(text, "not_listed")


def editor() -> str | None:
    """Who this visitor is, if they may change the data at this moment."""
    if not os.environ.get(EDITING):
        return None
    if path := os.environ.get(SIGN_IN_FILE):
        with suppress(UsageError):
            if load_sign_in(Path(path)).lets_edit(email := _verified_email()):
                return email
        return None
    # Without a sign-in only this machine may edit, and a proxy on it would pass anyone for that.
    return None if any(name in st.context.headers for name in _PROXY_HEADERS) else local_user()


def _verified_email() -> str:
    # Some providers leave the claim out, and some send it as text.
    verified = str(st.user.get("email_verified", True)).lower() == "true"
    return str(st.user.get("email") or "") if verified and st.user.get("is_logged_in") else ""


def sign_out_button(text: Text) -> None:
    if st.user.get("is_logged_in"):
        st.button(text("sign_in.leave"), on_click=st.logout, type="tertiary")


def _turn_away(text: Text, reason: str) -> NoReturn:
    st.html(piece("heading", text("common.product"), "", []))
    st.info(text(f"sign_in.{reason}"))
    if reason == "needed":
        st.button(text("sign_in.enter"), on_click=st.login, type="primary")
    st.stop()
