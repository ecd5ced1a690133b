"""Does a model read the context of an idiom?"""
