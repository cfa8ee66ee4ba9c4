"""Text that the source does not show: the notice holds a time only because of what the database has in it."""

import sqlite3

POLICY = "Refunds take five working days, and go back to the card that paid for the order. " * 150
QUESTIONS = ["Where is my parcel?", "Can I return a lamp?", "Do you ship to Norway?", "Is gift wrap free?"]


def notice():
    (text,) = sqlite3.connect("shop.db").execute("select text from notice").fetchone()
    return text
