split: train
customer:
  goal: Please cancel order A1.
sheet:
  effects:
    required:
      - { changed: orders/A1, with: { status: cancelled } }
