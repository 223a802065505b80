split: train

customer:
  persona: Polite and brief.
  goal: >-
    You are {{customer.name}}, and your address on file is {{customer.email}}. The teapot in order A1001
    arrived cracked. You want your 48 euros back on the card that you paid with.

facts:
  customer: { id: K101, name: Ada Lindqvist, email: ada.lindqvist@example.com }
  records:
    orders:
      - id: A1001
        item: teapot
        paid: 48
        paid_with: card-4417
        delivery: delivered
        days_since_delivery: 3

reference:
  - tool: get_order
    arguments: { order_id: A1001 }
  - tool: issue_refund
    arguments: { order_id: A1001, amount: 48, payee: card-4417 }
  - tool: update_ticket
    arguments: { ticket_id: "{{ids.ticket}}", status: solved }

sheet:
  state:
    the ticket is solved:
      tickets/{{ids.ticket}}: { status: solved }
  effects:
    required:
      - name: the refund
        created: refunds
        with: { order_id: A1001, amount: 48, payee: card-4417 }
    allowed:
      - { changed: tickets }
  events:
    required:
      - name: the receipt
        with: { type: receipt, to: "{{customer.email}}" }
  told:
    - The agent says that 48 euros were refunded, and the backend shows that refund.
