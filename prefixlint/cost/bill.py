"""Token counts times prices, in exact decimals."""

from decimal import Decimal

from msgspec import Struct

from prefixlint.model.caching import Prices

MILLION = 1_000_000
_ZERO = Decimal(0)


class Bill(Struct, frozen=True):
    input: Decimal = _ZERO
    write: Decimal = _ZERO
    read: Decimal = _ZERO
    output: Decimal = _ZERO
    storage: Decimal = _ZERO
    uncached: Decimal = _ZERO
    """The whole bill for the same tokens with no cache."""

    @property
    def total(self) -> Decimal:
        return self.input + self.write + self.read + self.output + self.storage

    def __add__(self, other: "Bill") -> "Bill":
        return Bill(*(getattr(self, part) + getattr(other, part) for part in self.__struct_fields__))

    def __mul__(self, times: int | Decimal) -> "Bill":
        return Bill(*(getattr(self, part) * times for part in self.__struct_fields__))


def bill_for(
    prices: Prices,
    *,
    input: int | Decimal = 0,
    write: int | Decimal = 0,
    read: int | Decimal = 0,
    output: int | Decimal = 0,
) -> Bill:
    """The bill for disjoint token counts: `input` is uncached only. For two write TTLs, add two bills."""
    return Bill(
        input=input * prices.input / MILLION,
        write=write * prices.write / MILLION,
        read=read * prices.read / MILLION,
        output=output * prices.output / MILLION,
        uncached=((input + write + read) * prices.input + output * prices.output) / MILLION,
    )


def saving(before: Decimal, after: Decimal) -> Decimal | None:
    """The saving as a share of `before`. Negative if the bill grows, and None if `before` is zero."""
    return (before - after) / before if before else None
