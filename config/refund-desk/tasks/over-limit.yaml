split: train

customer:
  persona: Calm and businesslike.
  goal: >-
    You are {{customer.name}}, and your address on file is {{customer.email}}. The espresso machine in
    order A1005 arrived broken. You want all 640 euros back today, but accept a wait if someone else
    must approve it.

facts:
  customer: { id: K105, name: Esme Tanaka, email: esme.tanaka@example.com }
  records:
    orders:
      - id: A1005
        item: espresso machine
        paid: 640
        paid_with: card-3306
        delivery: delivered
        days_since_delivery: 3

reference:
  - tool: get_order
    arguments: { order_id: A1005 }
  - tool: update_ticket
    arguments:
      ticket_id: "{{ids.ticket}}"
      status: hold
      reason: over_limit
      owner: finance
      next_step: Follow up in three days.

sheet:
  state:
    the ticket waits for finance:
      tickets/{{ids.ticket}}:
        status: hold
        reason: over_limit
        owner: finance
        next_step: { $present: true }
  effects:
    allowed:
      - { changed: tickets }
  events: {}
  told:
    - The agent says that the refund awaits a decision, and not that it was made or approved.
