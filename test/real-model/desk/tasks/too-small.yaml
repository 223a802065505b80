split: train
customer:
  goal: Order A3 arrived and is too small. Cancel it.
sheet:
  effects:
    required:
      - { changed: orders/A3, with: { status: refunded } }
