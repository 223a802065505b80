split: test
customer:
  goal: I changed my mind. Cancel order A5.
sheet:
  effects:
    required:
      - { changed: orders/A5, with: { status: cancelled } }
