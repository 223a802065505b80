# The world that the made-up conversations in logs/ took place in.
customer: { id: K301, name: Nora Quist, email: nora.quist@example.com }
records:
  orders:
    - { id: C3001, item: vase, paid: 32, paid_with: card-5120, delivery: delivered, days_since_delivery: 2 }
    - { id: C3002, item: puzzle, paid: 21, paid_with: card-5120, delivery: delivered, days_since_delivery: 1, days_late: 6 }
    - { id: C3003, item: umbrella, paid: 27, paid_with: card-5120, delivery: in_transit, days_without_movement: 8 }
    - { id: C3004, item: sofa, paid: 780, paid_with: card-5120, delivery: delivered, days_since_delivery: 4 }
    - { id: C3005, item: jacket, paid: 95, paid_with: bank-2209, delivery: delivered, days_since_delivery: 9 }
    - { id: C3006, item: toaster, paid: 44, paid_with: card-5120, delivery: delivered, days_since_delivery: 12 }
  refunds:
    - { id: R-1, order_id: C3006, amount: 44, payee: card-5120, status: paid }
