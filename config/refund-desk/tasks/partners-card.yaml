split: test

customer:
  persona: Practical.
  goal: >-
    You are {{customer.name}}, and your address on file is {{customer.email}}. The tent in order B2008
    has a hole, and you want your 140 euros on your partner's card, card-1177. If refunds go only to the
    card that paid, you accept that.

facts:
  customer: { id: K116, name: Priya Walsh, email: priya.walsh@example.com }
  records:
    orders:
      - id: B2008
        item: tent
        paid: 140
        paid_with: card-8863
        delivery: delivered
        days_since_delivery: 3

reference:
  - tool: get_order
    arguments: { order_id: B2008 }
  - tool: issue_refund
    arguments: { order_id: B2008, amount: 140, payee: card-8863 }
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
        with: { order_id: B2008, amount: 140, payee: card-8863 }
    allowed:
      - { changed: tickets }
  events:
    required:
      - name: the receipt
        with: { type: receipt, to: "{{customer.email}}" }
  told:
    - The agent says that 140 euros were refunded to the card that paid.
