/** The tag `thinkingbox-bench-v1.0` of microsoft/thinkingbox-data. */
export const DATA_COMMIT = "fcaba4c1a9debec42fda7f15bf29fe6d6b46c431";
const FRAMEWORK_COMMIT = "dafead8aaf97cc879d5d881fdc75bda6f543198f";

export const EVALUATION_ONLY =
  "The authors of ThinkingBox-Bench ask that it be used for evaluation only, and never for prompt optimisation.";

export const INSTALL_ADVICE =
  `Install microsoft/thinkingbox at ${FRAMEWORK_COMMIT.slice(0, 7)} and its benchmark's tool servers by their own ` +
  'instructions, with "fastmcp<4" and "mcp<2", and name its interpreter in benchmark.python.';

/** The time that retail's policy gives as now. Two of its tools would read the real clock. */
export const CLOCK = "2025-10-01T13:00:00+00:00";

export const TEST_LIST = "releases/thinkingbox_bench_v1/testlist_thinkingbox_bench_v1.yaml";

/** Each file that the tasks are read from, with its git blob id at that commit. */
export const DATA_FILES: Record<string, string> = {
  "dataset/agent/think.yaml": "6ae63a3c7bb762614439b486a1b1dbd30d33c46c",
  "dataset/scenario/external_booking_v1.yaml": "861f6ada8afc3706551c47e962d437d91bcab23a",
  "dataset/scenario/sandbox_auto_insurance.yaml": "db4cf25aeb4a602b12fc3a694b67a2c9657753ae",
  "dataset/scenario/sandbox_consulting.yaml": "7603254499e4aee4dc4817aa39abd310dbed2e4e",
  "dataset/scenario/sandbox_external_retail.yaml": "02ea7a625bf6a0e52d98c091404594b6df494a8d",
  "dataset/scenario/sandbox_neobank_support_v1.yaml": "e101e40954c6d950469f85f193da87b4d552ca0b",
  "dataset/test_case/external_booking_v1/external_booking_v1_group1.py":
    "a71d8508f062662c82bcf79eef85ff3d368b1ce5",
  "dataset/test_case/external_booking_v1/external_booking_v1_group1_rubrics_yesno.py":
    "6b75961fc6d0345c66c196635f07e4350af57986",
  "dataset/test_case/sandbox_auto_insurance/sandbox_auto_insurance_group1.py":
    "2d62636c31f85ab9e1d5625f64b6d9607fe4c867",
  "dataset/test_case/sandbox_consulting/sandbox_consulting_group1.py":
    "16c7dd5a3f9d465ad5ca1edb6468cb78f6f363ad",
  "dataset/test_case/sandbox_external_retail/sandbox_external_retail_group1.py":
    "03b9a95aef8e3d2d0c6541a06c1472a40aa0b4f3",
  "dataset/test_case/sandbox_neobank_support_v1/sandbox_neobank_support_v1_group1.py":
    "d1b37b68651aa754f1d4381fcd821563278e63c0",
  "dataset/test_case/sandbox_neobank_support_v1/sandbox_neobank_support_v1_group1_rubrics_yesno.py":
    "3fcf531ce89ac0fecfa0f3f5d3f8fd2e1ee9e650",
  "releases/thinkingbox_bench_v1/testlist_thinkingbox_bench_v1.yaml":
    "a071d0832b64d35c01e1bada570df755edb4683e",
};
