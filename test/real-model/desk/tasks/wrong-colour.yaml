split: test
customer:
  goal: Order A6 arrived in the wrong colour. Cancel it.
sheet:
  effects:
    required:
      - { changed: orders/A6, with: { status: refunded } }
