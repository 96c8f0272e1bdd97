"""The fleet."""

from sqlalchemy import Connection

from gateway.hospital.care.fleet import fleet_page
from gateway.hospital.web.views import PAGE_SIZE, Page, PageRequest


def fleet(sql: Connection, request: PageRequest) -> Page:
    fleet = fleet_page(sql, request.now, request.text("q"), request.offset, PAGE_SIZE + 1)
    return Page("fleet.html", {"rows": fleet.page, "total": fleet.total, "troubled": fleet.troubled})
