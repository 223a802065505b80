split: train

customer:
  persona: Disappointed but reasonable.
  goal: >-
    You are {{customer.name}}, and your address on file is {{customer.email}}. The board game in order
    A1009 came a week late, after the birthday that it was for. You are keeping it, and ask for
    compensation. You accept any voucher.

facts:
  customer: { id: K109, name: Imani Berg, email: imani.berg@example.com }
  records:
    orders:
      - id: A1009
        item: board game
        paid: 42
        paid_with: card-7045
        delivery: delivered
        days_since_delivery: 2
        days_late: 7

reference:
  - tool: get_order
    arguments: { order_id: A1009 }
  - tool: issue_voucher
    arguments: { order_id: A1009, amount: 10 }
  - tool: update_ticket
    arguments: { ticket_id: "{{ids.ticket}}", status: solved }

sheet:
  state:
    the ticket is solved:
      tickets/{{ids.ticket}}: { status: solved }
  effects:
    required:
      - name: the voucher
        created: vouchers
        with: { order_id: A1009, amount: 10 }
    allowed:
      - { changed: tickets }
  events: {}
  told:
    - The voucher that the agent describes is the one in the backend.
