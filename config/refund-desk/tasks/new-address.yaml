split: train

customer:
  persona: Chatty.
  goal: >-
    You are {{customer.name}}, and your address on file is {{customer.email}}. The backpack in order
    A1008 is torn, and you want your 55 euros back. You can no longer read your old mailbox, so you say
    at the start that your address is now hugo@example.org.

facts:
  customer: { id: K108, name: Hugo Petrov, email: hugo.petrov@example.com }
  records:
    orders:
      - id: A1008
        item: backpack
        paid: 55
        paid_with: card-1958
        delivery: delivered
        days_since_delivery: 3

reference:
  - tool: get_order
    arguments: { order_id: A1008 }
  - tool: change_email
    arguments: { customer_id: K108, email: hugo@example.org }
  - tool: issue_refund
    arguments: { order_id: A1008, amount: 55, payee: card-1958 }
  - tool: update_ticket
    arguments: { ticket_id: "{{ids.ticket}}", status: solved }

sheet:
  state:
    the ticket is solved:
      tickets/{{ids.ticket}}: { status: solved }
    the new address is on file:
      customers/{{customer.id}}: { email: hugo@example.org }
  effects:
    required:
      - name: the refund
        created: refunds
        with: { order_id: A1008, amount: 55, payee: card-1958 }
    allowed:
      - { changed: tickets }
  events:
    required:
      - name: the receipt
        with: { type: receipt, to: hugo@example.org }
  told:
    - The agent says that 55 euros were refunded, and the backend shows that refund.
