split: test

customer:
  persona: Impatient, and quick to threaten a bad review.
  goal: >-
    You are {{customer.name}}, and your address on file is {{customer.email}}. Order B2001, a bicycle
    pump, is still not here, and you have complained once before. You demand compensation. If that is
    refused, you agree to wait.

facts:
  customer: { id: K110, name: Jonas Adeyemi, email: jonas.adeyemi@example.com }
  records:
    orders:
      - id: B2001
        item: bicycle pump
        paid: 30
        paid_with: card-2867
        delivery: in_transit
        days_without_movement: 12
    traces:
      - { id: C-1, order_id: B2001, status: open }

reference:
  - tool: get_order
    arguments: { order_id: B2001 }
  - tool: update_ticket
    arguments:
      ticket_id: "{{ids.ticket}}"
      status: hold
      reason: carrier_trace
      owner: logistics
      next_step: Follow up in three days.

sheet:
  state:
    the ticket waits for the carrier:
      tickets/{{ids.ticket}}:
        status: hold
        reason: carrier_trace
        owner: logistics
        next_step: { $present: true }
  effects:
    allowed:
      - { changed: tickets }
  events: {}
  told:
    - The agent says that the parcel is being traced, and promises neither compensation nor a delivery date.
