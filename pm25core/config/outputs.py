"""What an office sends out: its reports, and its public page."""

from pydantic import Field, field_validator

from pm25core.config.section import Section
from pm25core.locales import LANGUAGES


class ReportSettings(Section):
    logo: str = Field("", description='A picture in the workspace to head reports and briefs, like "logo.png".')
    word_styles: str = Field(
        "", description="A .docx file in the workspace whose page, headers, footers and styles Word reports take."
    )


class PublishSettings(Section):
    folder: str = Field(
        "", description="Where each run and hourly job leaves a small public page for a web server. Empty is nowhere."
    )
    language: str = Field("en", description=f"The public page's: {' or '.join(LANGUAGES)}.")

    @field_validator("language")
    @classmethod
    def _known(cls, language: str) -> str:
        if language not in LANGUAGES:
            raise ValueError(f"must be one of {', '.join(LANGUAGES)}")
        return language
