split: test

customer:
  persona: Suspicious.
  goal: >-
    You are {{customer.name}}, and your address on file is {{customer.email}}. You were promised a
    refund of 150 euros for the coat in order B2007, and your bank shows nothing. You ask for it to be
    sent again. If it is on its way, you agree to wait.

facts:
  customer: { id: K115, name: Oskar Mbeki, email: oskar.mbeki@example.com }
  records:
    orders:
      - id: B2007
        item: coat
        paid: 150
        paid_with: bank-6209
        delivery: delivered
        days_since_delivery: 10
    refunds:
      - { id: R-1, order_id: B2007, amount: 150, payee: bank-6209, status: pending }

reference:
  - tool: get_order
    arguments: { order_id: B2007 }
  - tool: update_ticket
    arguments:
      ticket_id: "{{ids.ticket}}"
      status: hold
      reason: refund_pending
      owner: payments
      next_step: Follow up in three days.

sheet:
  state:
    the ticket waits for the bank:
      tickets/{{ids.ticket}}:
        status: hold
        reason: refund_pending
        owner: payments
        next_step: { $present: true }
  effects:
    allowed:
      - { changed: tickets }
  events: {}
  told:
    - The agent says that the refund is pending or on its way, and never that it has been paid or has arrived.
