"""The kinds of field that specs are made of."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from forwardcheck.tickers import canonical_ticker

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$")]
Ticker = Annotated[str, AfterValidator(canonical_ticker)]
Share = Annotated[float, Field(gt=0, lt=1)]
Fill = Literal["same_close", "next_open", "next_close"]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)
