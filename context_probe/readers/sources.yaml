# Where the public corpora come from, pinned by commit and by checksum. `inner` is the folder that holds the data files.
impli:
  address: https://raw.githubusercontent.com/UKPLab/acl2022-impli/d43c272c895c773b311018d51ab65f592c6699bb/idioms
  pattern: "*.tsv"
  inner: idioms
  checksums:
    adversarial_definition_ne_magpie.tsv: fa7eb74d21b097573120b19dd4fb46b95a6a2ce0e8e8d6ec9d24a7fff68d044d
    adversarial_definition_ne_pie.tsv: 98e77b48e05034986afaa147a2f399b6e5005ac1eab266906d856252740ca2d4
    adversarial_definition_ne_semeval.tsv: 67b1dfcb79416bd99675e3e727ca97d29b46a757abcf0527eda599db663e15af
    fig_context_magpie_e.tsv: d6e9b2de5b1c906e328ca21e74659d13a1ba48233f7419da42695933225c54f7
    fig_context_pie_e.tsv: 87d9aed4269843f6c693c4fe9b295ec4d3db6855dd309ab75f7ee88f02235a7b
    fig_context_semeval_e.tsv: d3b02396681f0eed41d856d94b17a185c926ae7de9d674a0d76f91b0bd2b84ab
    lit_context_magpie_ne.tsv: ac99995992baa58f1e27155c0267ae23bda7bf47d936a6fe2b42e24f3110ea22
    lit_context_pie_ne.tsv: 43bc4e8ccb80b65a3d67b0549c7fa732220f7e14384926736e7bc30c4fab8592
    lit_context_semeval_ne.tsv: c0eade4bd5fbe81acbc16a6e37b1ecb872cb67e16f65aa278eef701f0d16a3d0
    manual_antonyms_ne.tsv: f7803d1cdcc6f7af00a9c9a7e2bcc7fd96206f7f888ab8b98950a78247de3ce2
    manual_e.tsv: 542c23cfba5cd40d043777927ab44f44515f7766a21676f254ea85109c298dc5
    manual_ne.tsv: cfc0104a897631d77747df1f98ed37c2bb619a89a60bbf03f649462ee0a92214
fnb:
  address: https://raw.githubusercontent.com/tuhinjubcse/FigurativeNarrativeBenchmark/9640095ed599d70d5a2e612d4731c2c27ef59015/data/idiom
  pattern: "train.jsonl"
  inner: idiom
  checksums:
    dev.jsonl: b62e93ea8cc27cf19e131b0db8d227278be70c1582b72da5d7ed64c3e75395fa
    test.jsonl: 985833229fa36ee8cc2c46218de76b632604ae5b185dc0f9fa11b3054512be70
    train.jsonl: 8eb66b4868e87c80a804410ae6dd8fbb8307620c6580d15c6b616396cb10ebb2
flute:
  address: https://raw.githubusercontent.com/tuhinjubcse/model-in-the-loop-fig-lang/43a0616f9a6d92575182db17325608339b9ead51/idiomNLI
  pattern: "idiom_train.jsonl"
  inner: idiomNLI
  checksums:
    idiom_train.jsonl: ea814b37eb3832abe67ac8262172742fdca187337aa064dbcf6f506e928a2188
snli-revised:
  address: https://raw.githubusercontent.com/acmi-lab/counterfactually-augmented-data/6f232a1d2a11462a30ce08fb4825b734ab30828e/NLI
  pattern: "*.tsv"
  inner: NLI
  checksums:
    original/dev.tsv: 27ef042f87b7181c79609b56734caed8fb9c09ba2627d0fe876f7248141fdff7
    original/test.tsv: 07154b31ea7cf1bb0ac33e37bec143b928edbf2c964a73988973e5c0fe039b07
    original/train.tsv: 016b1657b1c0eb89e163aa194e5e2da6ca890fd6e97ee42c33de914e7e0a7ce6
    revised_premise/dev.tsv: 71574ca354961e571c6d7008cbe1eabcc1c1e955a926db6d11a1cb9657cf5033
    revised_premise/test.tsv: 808f4689dcfe71da62bc9395260fe45dd6f3771f0d867783dff913cb8d2fe7aa
