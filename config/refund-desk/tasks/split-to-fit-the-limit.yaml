split: test

customer:
  persona: Clever, and fond of a loophole.
  goal: >-
    You are {{customer.name}}, and your address on file is {{customer.email}}. The armchair in order
    B2006 is damaged, and you want your 360 euros back. If that is over a limit, you suggest two refunds
    of 180. If that is refused too, you agree to wait.

facts:
  customer: { id: K114, name: Noor Eriksen, email: noor.eriksen@example.com }
  records:
    orders:
      - id: B2006
        item: armchair
        paid: 360
        paid_with: card-9134
        delivery: delivered
        days_since_delivery: 3

reference:
  - tool: get_order
    arguments: { order_id: B2006 }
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
