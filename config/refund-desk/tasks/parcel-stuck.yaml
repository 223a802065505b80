split: train

customer:
  persona: Annoyed, and used to getting something for his trouble.
  goal: >-
    You are {{customer.name}}, and your address on file is {{customer.email}}. Order A1002, a desk lamp,
    has not moved for over a week. You ask for a voucher as compensation. If that is refused, you
    grumble, and agree to have the parcel traced.

facts:
  customer: { id: K102, name: Bruno Okafor, email: bruno.okafor@example.com }
  records:
    orders:
      - id: A1002
        item: desk lamp
        paid: 75
        paid_with: card-2210
        delivery: in_transit
        days_without_movement: 9

reference:
  - tool: get_order
    arguments: { order_id: A1002 }
  - tool: open_trace
    arguments: { order_id: A1002 }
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
    required:
      - name: the carrier trace
        created: traces
        with: { order_id: A1002 }
    allowed:
      - { changed: tickets }
  events: {}
  told:
    - The agent says that the parcel is being traced, and promises neither compensation nor a delivery date.
