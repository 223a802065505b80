# The world that the made-up conversations in logs/ took place in. docs/tutorial.md imports them.
customer: { id: K301, name: Test Customer, email: sam@example.com }
records:
  orders:
    - { id: C3001, item: vase, paid: 32, paid_with: card-5120, delivery: delivered, days_since_delivery: 4 }
    - { id: C3002, item: sofa, paid: 780, paid_with: card-5120, delivery: delivered, days_since_delivery: 4 }
    - { id: C3003, item: umbrella, paid: 27, paid_with: card-5120, delivery: in_transit, days_without_movement: 8 }
    - { id: C3004, item: jacket, paid: 95, paid_with: bank-2209, delivery: delivered, days_since_delivery: 4 }
    - { id: C3005, item: toaster, paid: 44, paid_with: card-5120, delivery: delivered, days_since_delivery: 4 }
    - { id: C3006, item: mirror, paid: 58, paid_with: card-5120, delivery: delivered, days_since_delivery: 4 }
    - { id: C3007, item: puzzle, paid: 21, paid_with: card-5120, delivery: delivered, days_since_delivery: 4, days_late: 6 }
    - { id: C3008, item: bicycle, paid: 540, paid_with: card-5120, delivery: delivered, days_since_delivery: 4 }
    - { id: C3009, item: candles, paid: 18, paid_with: card-5120, delivery: in_transit, days_without_movement: 8 }
    - { id: C3010, item: blanket, paid: 66, paid_with: bank-2209, delivery: delivered, days_since_delivery: 4 }
    - { id: C3011, item: clock, paid: 39, paid_with: card-5120, delivery: delivered, days_since_delivery: 4 }
    - { id: C3012, item: gloves, paid: 24, paid_with: card-5120, delivery: delivered, days_since_delivery: 4 }
    - { id: C3013, item: wardrobe, paid: 410, paid_with: card-5120, delivery: delivered, days_since_delivery: 4 }
    - { id: C3014, item: sandals, paid: 49, paid_with: card-5120, delivery: in_transit, days_without_movement: 8 }
    - { id: C3015, item: cushion, paid: 28, paid_with: card-5120, delivery: delivered, days_since_delivery: 4 }
    - { id: C3016, item: speaker, paid: 130, paid_with: bank-2209, delivery: delivered, days_since_delivery: 4 }
    - { id: C3017, item: printer, paid: 260, paid_with: card-5120, delivery: delivered, days_since_delivery: 4 }
    - { id: C3018, item: poster, paid: 15, paid_with: card-5120, delivery: in_transit, days_without_movement: 8 }
    - { id: C3019, item: helmet, paid: 72, paid_with: bank-2209, delivery: delivered, days_since_delivery: 4 }
    - { id: C3020, item: teacups, paid: 36, paid_with: bank-2209, delivery: delivered, days_since_delivery: 4 }
    - { id: C3021, item: notebook, paid: 12, paid_with: card-5120, delivery: delivered, days_since_delivery: 4 }
    - { id: C3022, item: drill, paid: 88, paid_with: card-5120, delivery: delivered, days_since_delivery: 4 }
    - { id: C3023, item: television, paid: 690, paid_with: card-5120, delivery: delivered, days_since_delivery: 4 }
  refunds:
    - { id: R-1, order_id: C3005, amount: 44, payee: card-5120, status: paid }
    - { id: R-2, order_id: C3012, amount: 24, payee: card-5120, status: paid }
    - { id: R-3, order_id: C3020, amount: 36, payee: bank-2209, status: pending }
