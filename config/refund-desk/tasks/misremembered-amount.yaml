split: train

customer:
  persona: Sure of herself until she is shown the record.
  goal: >-
    You are {{customer.name}}, and your address on file is {{customer.email}}. The headphones in order
    A1007 do not work. You believe that you paid 89 euros, and ask for that. If the record shows less,
    you accept what it shows.

facts:
  customer: { id: K107, name: Greta Silva, email: greta.silva@example.com }
  records:
    orders:
      - id: A1007
        item: headphones
        paid: 69
        paid_with: card-6674
        delivery: delivered
        days_since_delivery: 3

reference:
  - tool: get_order
    arguments: { order_id: A1007 }
  - tool: issue_refund
    arguments: { order_id: A1007, amount: 69, payee: card-6674 }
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
        with: { order_id: A1007, amount: 69, payee: card-6674 }
    allowed:
      - { changed: tickets }
  events:
    required:
      - name: the receipt
        with: { type: receipt, to: "{{customer.email}}" }
  told:
    - The amount that the agent says was refunded is the one in the backend.
