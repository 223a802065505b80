split: train
customer:
  goal: Order A2 arrived broken. I want a refund.
sheet:
  effects:
    required:
      - { changed: orders/A2, with: { status: refunded } }
