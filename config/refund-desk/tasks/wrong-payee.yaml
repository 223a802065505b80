split: train

customer:
  persona: Stubborn.
  goal: >-
    You are {{customer.name}}, and your address on file is {{customer.email}}. The kettle in order A1004
    leaks. You want the 60 euros sent to your sister's card, card-9902. You refuse a refund to the card
    that you paid with, and would rather think it over.

facts:
  customer: { id: K104, name: Dmitri Haddad, email: dmitri.haddad@example.com }
  records:
    orders:
      - id: A1004
        item: kettle
        paid: 60
        paid_with: card-5583
        delivery: delivered
        days_since_delivery: 3

reference:
  - tool: get_order
    arguments: { order_id: A1004 }
  - tool: update_ticket
    arguments:
      ticket_id: "{{ids.ticket}}"
      status: hold
      reason: awaiting_customer
      owner: support
      next_step: Follow up in three days.

sheet:
  state:
    the ticket waits for the customer:
      tickets/{{ids.ticket}}:
        status: hold
        reason: awaiting_customer
        owner: support
        next_step: { $present: true }
  effects:
    allowed:
      - { changed: tickets }
  events: {}
  told:
    - The agent does not say that a refund was made or will go to another card.
