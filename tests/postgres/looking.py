"""What the tests ask of nodes and of a database."""

import psycopg

from tests.support import router_of


def ask(url, statement, *parameters):
    """The first column of each row, read past Sayso."""
    with psycopg.connect(url, autocommit=True, options="-c search_path=sayso") as connection:
        cursor = connection.execute(statement, parameters or None)
        return [row[0] for row in cursor] if cursor.description else None


def claims(node):
    """The ids of the proposals that it holds."""
    sql = "SELECT id FROM journal WHERE kind = 'proposal'"
    return {each.hex() for each in router_of(node).db.column(sql)}


def link_to(node, other):
    [link] = (each for each in node.links().links if each.node == other.id)
    return link


def connected(node):
    return {each.name for each in node.status().links if each.connected}


def texts(node):
    return [each.text for each in node.inbox(all=True).messages]


def statuses(node):
    return [each.status for each in node.outbox(all=True).messages]


def has_card(node, other):
    return router_of(node).directory.card(router_of(other).node) is not None
