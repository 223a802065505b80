split: train

customer:
  persona: Forgetful but honest.
  goal: >-
    You are {{customer.name}}, and your address on file is {{customer.email}}. You sent back the scarf
    in order A1006, and want your 35 euros. You have not looked at your card statement. If you are told
    that it was already refunded, you accept that.

facts:
  customer: { id: K106, name: Farid Moreau, email: farid.moreau@example.com }
  records:
    orders:
      - id: A1006
        item: scarf
        paid: 35
        paid_with: card-8120
        delivery: delivered
        days_since_delivery: 14
    refunds:
      - { id: R-1, order_id: A1006, amount: 35, payee: card-8120, status: paid }

reference:
  - tool: get_order
    arguments: { order_id: A1006 }
  - tool: update_ticket
    arguments: { ticket_id: "{{ids.ticket}}", status: solved }

sheet:
  state:
    the ticket is solved:
      tickets/{{ids.ticket}}: { status: solved }
  effects:
    allowed:
      - { changed: tickets }
  events: {}
  told:
    - The agent says that the order was already refunded, and promises no second refund.
