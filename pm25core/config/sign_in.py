"""Who may open the dashboard, and who may edit: a file of Streamlit's secrets, with lists of people added."""

import tomllib
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from pm25core.errors import UsageError

SIGN_IN_FILE = "PM25_SIGN_IN"  # the environment variable by which `pm25 serve` tells the pages
EDITING = "PM25_EDITING"  # likewise, set by --edit
Person = Annotated[str, Field(pattern=r"^[^@\s*]*@[^@\s*]+$")]


class _Provider(BaseModel):
    redirect_uri: str = Field(pattern=r"^https?://.+/oauth2callback$")
    # Whoever guesses it can sign a cookie in anyone's name.
    cookie_secret: str = Field(min_length=32)
    client_id: str
    client_secret: str
    server_metadata_url: str = Field(pattern=r"^https?://")


class SignIn(BaseModel):
    allowed: list[Person] = Field(min_length=1)
    editors: list[Person] = []
    auth: _Provider

    def admits(self, email: str) -> bool:
        return _is_among(email, self.allowed)

    def lets_edit(self, email: str) -> bool:
        return self.admits(email) and _is_among(email, self.editors)


def _is_among(email: str, entries: list[str]) -> bool:
    """An entry is an address, or `@domain` for all of exactly that domain's."""
    _, at, domain = email.lower().rpartition("@")
    return bool(at) and not {email.lower(), at + domain}.isdisjoint(map(str.lower, entries))


def load_sign_in(path: Path) -> SignIn:
    """No message quotes a value, since most are secrets."""
    try:
        return SignIn.model_validate(tomllib.loads(path.read_text(encoding="utf-8")))
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text, as TOML must be. Save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML in UTF-8 without a byte-order mark: {error}.") from None
    except ValidationError as error:
        problems = (f"{path}: {'.'.join(map(str, each['loc']))}: {each['msg']}." for each in error.errors())
        raise UsageError("\n".join(problems)) from None
