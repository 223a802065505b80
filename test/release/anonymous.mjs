// Loaded into each recorded command, so that the fixture has no real host name or user name.
import { syncBuiltinESMExports } from "node:module";
import os from "node:os";

const user = os.userInfo();
os.hostname = () => "host";
os.userInfo = () => ({ ...user, username: "user" });
syncBuiltinESMExports();
