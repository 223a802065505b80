from pawl_bridge.tau2.differences import Call, write_labels


def refund(order: str, card: str = "card_1", items: tuple[str, ...] = ("1", "2")) -> Call:
    return Call("assistant", "refund", {"order": order, "card": card, "items": list(items)})


def test_a_wrong_write_is_set_against_the_closest_reference_write() -> None:
    reference = [refund("A", items=("3",)), refund("B")]
    assert write_labels([refund("B", card="card_2")], reference, []) == [
        {"kind": "wrong_write", "detail": 'refund: card is "card_2", and "card_1" in the reference'},
        {"kind": "missing_write", "detail": 'refund {"card": "card_1", "items": ["3"], "order": "A"}'},
    ]


def test_a_write_made_twice_is_extra_once() -> None:
    labels = write_labels([refund("A"), refund("A")], [refund("A")], [])
    assert [label["kind"] for label in labels] == ["extra_write"]


def test_the_order_of_a_list_is_blamed_only_when_nothing_else_differs() -> None:
    reordered = refund("A", items=("2", "1"))
    [label] = write_labels([reordered], [refund("A"), refund("B")], [])
    assert label["kind"] == "missing_write"
    [label] = write_labels([reordered], [refund("A")], ["the database's difference"])
    assert label["kind"] == "wrong_write"
    assert "the database's difference" in label["detail"]
