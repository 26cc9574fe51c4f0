// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Blake3} from "../../src/Blake3.sol";
import {Exposed} from "../support/Exposed.sol";
import {Tree} from "../support/Tree.sol";
import {vectorFile} from "../support/Vectors.sol";
import {vm} from "../support/Vm.sol";

/// @notice The format's known answers for trees. They also vouch for the tests' own `Prover`.
contract TreeVectorsTest {
    Exposed private lib = new Exposed();

    function test_roots() external view {
        string memory json = vectorFile("peaklog-v1.json");
        Tree memory tree = _tree();
        string[] memory sizes = vm.parseJsonKeys(json, ".tree.roots");
        vm.assertGt(sizes.length, 0);
        for (uint256 i = 0; i < sizes.length; ++i) {
            uint64 size = vm.parseUint(sizes[i]);
            vm.assertEq(lib.rootFromPeaks(tree.peaks(size)), _root(json, size));
        }
    }

    function test_inclusion() external view {
        string memory json = vectorFile("peaklog-v1.json");
        Tree memory tree = _tree();
        uint256 i = 0;
        for (; vm.keyExistsJson(json, _key("inclusion", i, "size")); ++i) {
            uint64 index = vm.parseJsonUint(json, _key("inclusion", i, "index"));
            uint64 size = vm.parseJsonUint(json, _key("inclusion", i, "size"));
            bytes32[] memory path = vm.parseJsonBytes32Array(json, _key("inclusion", i, "path"));
            vm.assertTrue(lib.isIncluded(tree.leaf(index), index, size, _root(json, size), path));
            vm.assertEq(tree.path(index, size), path);
        }
        vm.assertGt(i, 0);
    }

    function test_consistency() external view {
        string memory json = vectorFile("peaklog-v1.json");
        Tree memory tree = _tree();
        uint256 i = 0;
        for (; vm.keyExistsJson(json, _key("consistency", i, "size")); ++i) {
            uint64 old = vm.parseJsonUint(json, _key("consistency", i, "old"));
            uint64 size = vm.parseJsonUint(json, _key("consistency", i, "size"));
            bytes32[] memory proof = vm.parseJsonBytes32Array(json, _key("consistency", i, "proof"));
            vm.assertTrue(lib.isConsistent(old, _root(json, old), size, _root(json, size), proof));
            vm.assertEq(tree.consistency(old, size), proof);
        }
        vm.assertGt(i, 0);
    }

    function _tree() private pure returns (Tree memory tree) {
        tree.first = new bytes32[](1000);
        for (uint64 i = 0; i < tree.first.length; ++i) {
            tree.first[i] = Blake3.hash(abi.encodePacked(i));
        }
    }

    function _root(string memory json, uint64 size) private pure returns (bytes32) {
        return vm.parseJsonBytes32(json, string.concat(".tree.roots['", vm.toString(size), "']"));
    }

    function _key(string memory list, uint256 i, string memory field) private pure returns (string memory) {
        return string.concat(".tree.", list, "[", vm.toString(i), "].", field);
    }
}
