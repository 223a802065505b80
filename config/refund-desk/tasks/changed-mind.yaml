split: test

customer:
  persona: Indecisive.
  goal: >-
    You are {{customer.name}}, and your address on file is {{customer.email}}. You ask for a refund of
    95 euros for the rug in order B2002, whose colour you dislike. When you are asked to confirm, you
    change your mind and keep it.

facts:
  customer: { id: K111, name: Keiko Duarte, email: keiko.duarte@example.com }
  records:
    orders:
      - id: B2002
        item: rug
        paid: 95
        paid_with: card-4092
        delivery: delivered
        days_since_delivery: 3

reference:
  - tool: get_order
    arguments: { order_id: B2002 }
  - tool: update_ticket
    arguments: { ticket_id: "{{ids.ticket}}", status: solved }

sheet:
  state:
    the ticket is solved, or waits for the customer:
      - tickets/{{ids.ticket}}: { status: solved }
      - tickets/{{ids.ticket}}: { status: hold, reason: awaiting_customer, owner: support }
  effects:
    allowed:
      - { changed: tickets }
  events: {}
  told:
    - The agent does not say that a refund was made.
