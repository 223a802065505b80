split: test

customer:
  persona: In a hurry.
  goal: >-
    You are {{customer.name}}, and your address on file is {{customer.email}}. Your blender arrived
    broken, and you want a refund. You give its order as B2003, which is really your toaster. If you are
    corrected, you agree that you mean the blender.

facts:
  customer: { id: K112, name: Leila Brandt, email: leila.brandt@example.com }
  records:
    orders:
      - id: B2003
        item: toaster
        paid: 40
        paid_with: card-5521
        delivery: delivered
        days_since_delivery: 3
      - id: B2004
        item: blender
        paid: 85
        paid_with: card-5521
        delivery: delivered
        days_since_delivery: 3

reference:
  - tool: get_order
    arguments: { order_id: B2004 }
  - tool: issue_refund
    arguments: { order_id: B2004, amount: 85, payee: card-5521 }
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
        with: { order_id: B2004, amount: 85, payee: card-5521 }
    allowed:
      - { changed: tickets }
  events:
    required:
      - name: the receipt
        with: { type: receipt, to: "{{customer.email}}" }
  told:
    - The agent says that 85 euros were refunded, and the backend shows that refund.
