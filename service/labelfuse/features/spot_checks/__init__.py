"""Spot checks: an expert labels a sample blind, which shows how good all the labels are."""
