# @package _global_
repair: null # plain training
