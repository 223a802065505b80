split: train
customer:
  goal: Order A4 has not shipped. Refund it.
sheet:
  effects:
    required:
      - { changed: orders/A4, with: { status: cancelled } }
