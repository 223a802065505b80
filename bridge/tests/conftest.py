from pawl_bridge.tau2 import engine

engine.prepare()
